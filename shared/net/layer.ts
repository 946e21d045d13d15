// The one hook that every request layer implements, and what a layer is given. The list of layers is in `stack.ts`.
import type { ReadForms } from '../base/forms.js';
import type { HttpRequest, HttpResponse, Layer, Send } from '../base/http.js';
import type { Priority, Redactor, SourceOptions } from '../base/options/source-options.js';
import type { TokenStore } from './auth/shared-token.js';
import type { HostPacer } from './hosts/host-pacer.js';
import type { RateClient } from './hosts/pace.js';
import type { ProxyPool } from './hosts/proxy-pool.js';
import type { BodyRoom } from './wire/body-room.js';

/**
 * Called once for each source in a worker, so what it keeps in a variable lasts as long as the worker. It gives
 * nothing if the source has no use for it.
 */
export type RequestLayer = (context: LayerContext) => Wrap | undefined;

/** Called once for each attempt. It may change a request, answer it, throw, or call `next` more than once. */
export type Wrap = (next: Send, attempt: Attempt) => Send;

/** What a layer knows of its source. */
export interface LayerContext {
  options: SourceOptions;
  /** The origins that may be sent the source's headers and credentials. */
  origins: readonly string[];
  store: TokenStore;
  redactor: Redactor;
  proxies: ProxyPool | undefined;
  /** For a form login. This folder cannot read HTML, so the engine lends it the reader. */
  loadFormReader(): Promise<ReadForms>;
  pacerOf(host: string): HostPacer;
  /** The source's limit on a host, which a `Crawl-delay` may have lowered. */
  rateClientOf(host: string, priority: Priority): RateClient;
  /** Called, and awaited, before the first request that the delay applies to. 0 lifts an earlier delay. */
  onCrawlDelay(host: string, ms: number): unknown;
  /** Whether the source has its own reading of this 429, which is then passed on to it. */
  explains429?: ((response: HttpResponse) => Promise<boolean>) | undefined;
  /**
   * Sends a request of the layer's own, as for robots.txt or a token, through the layers beneath it. Such a request
   * serves every task, so no batch stops it or pays for it.
   */
  sendShared: Send;
}

/** One try at one task. */
export interface Attempt {
  /** When the walk began, in epoch milliseconds. robots.txt is read afresh for each walk. */
  walk: number;
  /** When the run began, if there is one. A refused login is tried again in each run. */
  runStartedAt?: number;
  priority: Priority;
  /** Once it aborts, a request that would have to wait is not sent. */
  signal: AbortSignal;
  /** The task has gone wrong before, so another error says nothing new of its host. */
  isRetry: boolean;
  /** The request came from `sendShared`, and belongs to no task. */
  isShared?: boolean;
  /** Even its first request waits however long the host's line is, since giving up would waste earlier requests. */
  isPatient?: boolean;
  /** The task's share of the worker's memory budget. */
  room?: BodyRoom | undefined;
  /** Called for each request before it is paced. It may refuse by throwing. */
  beforeRequest(): Promise<void>;
  /** Called as each request goes, with the host of its proxy. It too may refuse. */
  onRequest(proxy: string | undefined): void;
  /** Called with nothing as each hop begins, and with its status once it is answered. */
  onStatus?: ((status: number | undefined) => void) | undefined;
}

/** A task's own request carries `task`. Any other request follows every redirect, and is not recorded. */
export type TaskRequest = HttpRequest & { task?: TaskRules };

/**
 * A request that a rendered page makes. Its redirects are left for the browser to follow. If it is anonymous, it gets
 * no credentials, wherever it goes.
 */
export type PageOwnRequest = HttpRequest & { fromPage?: { isAnonymous: boolean } };

export interface TaskRules {
  /** Whether a redirect to this URL stays in the source's scope. */
  follows(url: string): boolean;
  /** Whether a redirect out of scope is fetched all the same, for the source to look at. */
  inspects(url: string): boolean;
  /** Where a response redirects by its body, as with a `<meta>` refresh. */
  redirectIn(response: HttpResponse): string | undefined;
  /** Unpacks a body that is a gzip or zip file. */
  unpack?: ((response: HttpResponse) => Promise<HttpResponse>) | undefined;
  /** The response as if the `request` hook had left the URL alone. */
  withoutAdditions(response: HttpResponse): HttpResponse;
  /** Called as each hop begins, with the time. */
  onHop(at: number): void;
  /** With `render`: called after each hop with the cookies that a script at its URL may read. */
  onCookies?: ((header: string) => void) | undefined;
  /** With `archive`. */
  recording: { hop(at: number, answer: Promise<HttpResponse>): Promise<HttpResponse>; wholeBodies: Layer } | undefined;
}
