// The port between a worker and a browser. The browser has no network: it asks the worker to answer each request.
// All that crosses the port is plain data, and none of it needs the store or a secret, so the two sides may run apart.
import type { RenderSteps } from '../../base/rendering.js';

export interface RenderJob extends RenderSteps {
  /** With the route after its `#`, if it has one. */
  url: string;
  /** Pages of one group may use the same tab, one after another. */
  group: string;
  /** A CDP endpoint to use in place of a browser on this machine. */
  endpoint?: string | undefined;
  userAgent: string | undefined;
  timeZone: string;
  /** The `name=value` pairs that the page's scripts may read from `document.cookie`. */
  cookies: string[];
  /** How long the page may take, apart from the time that it waits for answers. Each scroll or click starts it anew. */
  timeoutMs: number;
  /** Once `waitFor` matches, open requests are waited for until no answer has come for this long. */
  graceMs: number;
  maxChars: number;
}

export interface PageRequest {
  /**
   * `start` is the job's own URL, which is asked for again if the page must start over in another browser. `page` is a
   * later document for the tab itself, and `frame` one for a frame in it.
   */
  kind: 'start' | 'page' | 'frame' | 'script' | 'style' | 'data';
  url: string;
  method: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  body?: string | undefined;
}

export interface PageAnswer {
  status: number;
  headers: [name: string, value: string][];
  /** In base64. */
  body: string;
}

/** Gives nothing for a request that is refused or has failed, which the page sees as a network error. It never rejects. */
export type AnswerRequest = (request: PageRequest) => Promise<PageAnswer | undefined>;

export interface RenderedPage {
  html: string;
  waitedInVain: boolean;
  /** The URLs of the WebSockets and event streams that the page tried to open. */
  streams: string[];
}

export interface Renderer {
  /** Throws a `Failure` if the page or the browser fails, and the signal's reason if it aborts. */
  render(job: RenderJob, answer: AnswerRequest, signal: AbortSignal): Promise<RenderedPage>;
  close(): Promise<void>;
}
