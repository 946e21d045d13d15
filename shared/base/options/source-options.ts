// A checked config as the engine sees it: defaults applied, secrets resolved, durations in milliseconds, sizes in bytes.
import type { CheerioAPI } from 'cheerio';
import type { HttpRequest, HttpResponse } from '../http.js';
import type { JsonObject, JsonValue } from '../records/json.js';

export type Priority = 'high' | 'normal' | 'low';

export interface RetryOptions {
  network: number[];
  server: number[];
  parse: number[];
  empty: number[];
  tiers: number[];
}

export type ShardBy =
  | { kind: 'fetch'; every: 'day' | 'hour' }
  | { kind: 'time'; field: string; everyMs: number }
  | { kind: 'id'; field: string; every: number };

export interface ShardOptions {
  rows: number;
  by: ShardBy;
  compression: 'gzip' | 'none';
  maxAge: number;
}

/** Its other keys are known only to its type, in `net/auth/`. */
export type Auth = { type: string; [key: string]: unknown };

/** Each in PEM. */
export interface TlsOptions {
  ca?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
}

export type Schedule = { kind: 'every'; ms: number } | { kind: 'cron'; expression: string };

/** Ages, from when a file was first written. */
export interface Retention {
  archive?: number | undefined;
  shards?: number | undefined;
  coldAfter?: number | undefined;
}

export interface Budget {
  requests?: number | undefined;
  duration?: number | undefined;
  usd?: number | undefined;
}

export interface DeleteOptions {
  /** A share of the live keys. */
  max: number;
  /** Up to this many keys may go, whatever their share. */
  floor: number;
  /** The default for a site's records that have no `key`: an edited one replaces the old, and no other key is deleted. */
  keylessOnly?: boolean | undefined;
}

/** When `weir status` and the alarms call a source unhealthy. `false` switches a check off. */
export interface HealthLimits {
  maxLag?: number | false | undefined;
  /** A share of the requests. */
  maxErrors: number | false;
  stalledAfter: number | false;
  emptyRuns?: number | false | undefined;
  shrunk: boolean;
}

/**
 * What a hook is told about its task.
 *
 * @example
 * ```ts
 * import type { HookContext } from '@weir-data/weir';
 *
 * const where = ({ source, url }: HookContext) => `${source}: ${url}`;
 * ```
 */
export interface HookContext {
  /** The source's name. */
  source: string;
  /** The task's URL. */
  url: string;
  /** The config's `vars`, after its profile and `--var`. */
  vars: Readonly<Record<string, unknown>>;
  /** The values of the config's `secrets`. */
  secrets: Readonly<Record<string, string>>;
  /** As `JSON.parse`, but a number that JavaScript would round becomes an `ExactNumber`. */
  parseJson(text: string): JsonValue;
}

/**
 * A request that a `parse` hook adds. With a `body`, its method is POST unless it says otherwise.
 *
 * @example
 * ```ts
 * import type { EnqueuedRequest } from '@weir-data/weir';
 *
 * const stock: EnqueuedRequest = { url: '/stock', headers: { 'content-type': 'application/json' }, body: '{"id":7}' };
 * ```
 */
export interface EnqueuedRequest {
  /** Absolute, or relative to the response's URL. */
  url: string | URL;
  /** Such as `POST`. */
  method?: string | undefined;
  /** They are stored with the task, so add a credential in the `request` hook instead. */
  headers?: Record<string, string> | undefined;
  /** The body, as text. */
  body?: string | undefined;
}

/**
 * What the `parse` hook gets beside the response.
 *
 * @example
 * ```ts
 * import type { ParseContext } from '@weir-data/weir';
 *
 * const askForStock = ({ $, enqueue }: ParseContext) => enqueue('/stock', { name: $('h1').text() });
 * ```
 */
export interface ParseContext extends HookContext {
  /** The response's text in cheerio. It is parsed when this is first read. */
  readonly $: CheerioAPI;
  /** Adds a task, as durably as a link. Its response comes to this hook too, with `data`, which must be JSON. */
  enqueue(request: string | URL | EnqueuedRequest, data?: unknown): void;
  /** What `enqueue` was given for this task, if anything. */
  // biome-ignore lint/suspicious/noExplicitAny: only the hook knows the shape of what it stored
  data: any;
}

export type HookValues = Pick<HookContext, 'vars' | 'secrets'>;

type Eventually<T> = T | Promise<T>;

/**
 * Your own functions, which a source calls as it works.
 *
 * @example
 * ```ts
 * import type { Hooks } from '@weir-data/weir';
 *
 * const hooks: Hooks = {
 *   record: (record) => (record.draft ? null : record),
 * };
 * ```
 */
export interface Hooks {
  /** Changes a task's request before it is sent, in place or by returning another. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that edits in place returns nothing
  request?: ((request: HttpRequest, context: HookContext) => Eventually<HttpRequest | void>) | undefined;
  /** Reads a 2xx response: a `site` or `feed` takes the result as its records, an `api` or `ids` as the parsed body. */
  parse?: ((response: HttpResponse & { text: string }, context: ParseContext) => Eventually<unknown>) | undefined;
  /** Returns the record to keep, a list of records to take its place, or `null` to drop it. */
  record?: ((record: JsonObject, context: HookContext) => Eventually<JsonObject | JsonObject[] | null>) | undefined;
}

export interface Transform {
  /** A JSONPath filter. */
  where?: string | undefined;
  set: JsonObject;
  /** New names, by the paths of the fields that get them. */
  rename: Record<string, string>;
  drop: string[];
}

/** The keys that every source has. */
export interface SourceOptions {
  name: string;
  /** Paths. Without it, the source type's default. */
  key?: string[] | undefined;
  ignore: string[];
  deletes: false | DeleteOptions;
  /** Requests a second; `Infinity` for `unlimited`. */
  rate: number;
  burst: number;
  concurrency: number;
  priority: Priority;
  schedule?: Schedule | undefined;
  timeZone: string;
  /** Overrules the encoding that a response declares. */
  encoding?: string | undefined;
  /** Names in lower case, with a `user-agent` among them. */
  headers: Record<string, string>;
  cookies: boolean;
  auth?: Auth | undefined;
  tls?: TlsOptions | undefined;
  proxies?: string[] | { from: string } | 'env' | undefined;
  robots: boolean;
  timeout: number;
  maxBodySize: number;
  retry: RetryOptions;
  shards: ShardOptions;
  archive: boolean;
  retention: Retention;
  budget?: Budget | undefined;
  /** Open tasks at which a run warns, and at which it stops discovering until some are done. */
  backlog: { warn: number; max: number };
  health: HealthLimits;
  transform?: Transform | undefined;
  hooks: Hooks;
  hookTimeout: number;
  /** Absent without hooks. */
  hookValues?: HookValues | undefined;
  /** Changes when anything that the hooks use does. Absent without hooks. */
  hooksDigest?: string | undefined;
}

/** Takes secrets out of whatever leaves the engine. */
export interface Redactor {
  /** For logs, errors, messages and `_weir.url`. */
  text(text: string): string;
  /** For the text inside a record, where only a secret too long to be there by chance is replaced. */
  data(text: string): string;
  /** Masks the `${env:}` values that are no credentials, which `data` leaves alone. */
  settings(text: string): string;
  /** Whether this is the whole of one of the config's credentials, however short. */
  isCredential(text: string): boolean;
  /** Puts the config's secrets back in place of their references, in text that was stored without them. */
  reveal(text: string): string;
  /** Adds a secret that was learnt at run time, such as an access token. */
  learn(secret: string): void;
}
