// What the engine asks of a source. A source is pure: it touches no port, reads no clock and keeps no state between
// calls, since each call may come in another worker. What it must remember travels in a task's `data`.

import type { Doubt } from '../base/doubts/doubt.js';
import { Failure } from '../base/failures.js';
import type { HttpRequest, HttpResponse } from '../base/http.js';
import type { Parts, Regroup } from '../base/parts.js';
import type { SourceRecord } from '../base/records/identify.js';
import type { JsonObject } from '../base/records/json.js';
import type { RenderRequest } from '../base/rendering.js';
import type { StoredFile } from '../base/stored-file.js';

/** One pass over a source. It is one run long, unless a budget, a delay tier or `retry` carries it into later ones. */
export interface Walk {
  number: number;
  /** Epoch milliseconds at which its first run began. */
  startedAt: number;
  /** `added` is a walk of just the URLs given to `weir add`. */
  mode: 'full' | 'incremental' | 'backfill' | 'added';
  /** What the last whole walk's `review` gave, as plain JSON. It is here in a full walk too. */
  cursor?: unknown;
  /** A backfill's bounds, as the user wrote them. */
  range?: { from?: string | undefined; to?: string | undefined } | undefined;
  /** The share of requests that failed in the last ten runs. */
  errorRate: number;
  /** With `--accept`: what differs from the last reading is normal from now on, and raises no doubt. */
  accepts?: boolean | undefined;
  /** With `--full`, after `reconcile` or after a changed request: nothing that was read before is relied on. */
  rereads?: boolean | undefined;
  /** The parent source when the walk began: whether it had ever had a complete run, and how many live keys it had. */
  parent?: { isComplete: boolean; keys: number } | undefined;
}

/** `Data` is plain JSON, and at most 300 kB of it. */
export interface TaskSpec<Data = unknown> {
  /** Two tasks of one walk with the same identity are one, and the first one's URL and data stand. */
  identity: string;
  url: string;
  /** Steps from an opening task, which has 0. */
  depth: number;
  data?: Data;
  /** When the page says it last changed. If that is what it said at the last reading, no request is sent. */
  modified?: string | undefined;
  /** How long it waits before its first try. It holds no worker meanwhile. */
  delayMs?: number | undefined;
  /**
   * For a chain's next page: how many pages came before it. The batch that found it may then read it at once, and several
   * pages may be asked for again after a kill. Leave it out if asking again would not give the same page.
   */
  chained?: number | undefined;
  /** How many tasks the whole walk has, if the source can tell by now. It serves only to show progress. */
  walkSize?: number | undefined;
}

/** What a task gave when it was last read. It is kept in the task's row, so it must stay under 60 bytes of JSON. */
export interface LastReading {
  records: number;
  links: number;
  /** A short digest of the page's text. */
  text?: string | undefined;
  /** How many of a rendered page's own requests failed, if any did. */
  failed?: number | undefined;
}

/** A text that has taken the place of a page's own. It is a wall if it did so at enough URLs. */
export interface Replacement {
  /** A digest of the text, and one that leaves out what varies between copies, such as a quoted URL. */
  digest: string;
  template: string;
  /** In what way the page changed. It is equal for pages that one redesign changed alike. */
  change: string;
  excerpt: string;
}

export interface Reading<Data = unknown, Evidence = unknown> {
  records: SourceRecord[];
  tasks: TaskSpec<Data>[];
  /** The page that gave the records, normalised. With it, a key belongs to the page that gave it first. */
  owner?: string | undefined;
  /** With `follow.canonical`: the URL that the page names as its canonical one. */
  canonical?: string | undefined;
  /** Added up in the run's summary. `cutOff` (links beyond `maxDepth` or a limit) also rules out deletions, and
   * `beyondLimits` (those of them that a built-in limit cut off) is the problem `cut-off`. */
  counts?: Record<string, number> | undefined;
  /** Why the walk can no longer be trusted to be whole. The records are kept, and the run is partial. */
  doubt?: Doubt | undefined;
  /** What the task's next `read` is to compare with. Without it, the summary of an earlier reading stays. */
  summary?: LastReading | undefined;
  /** With this, the reading is held back until the walk shows whether other pages were replaced by the same text. */
  replacement?: Replacement | undefined;
  /** Plain JSON, kept for `review`. With a task's `data`, it shares the 300 kB. */
  evidence?: Evidence | undefined;
  /** It depends on more than the response, so a 304 must not stand for it in a later walk. */
  uncacheable?: boolean | undefined;
  /** It is only a step on the way to the records, as a job's poll is, so a preview goes on to its first task. */
  preparing?: boolean | undefined;
}

export interface FurtherRequest extends Omit<HttpRequest, 'stream'> {
  /** Has a browser show the task's page, in place of sending a request. The source must have the trait `renders`. */
  render?: RenderRequest | undefined;
}

export interface SourceRequest extends FurtherRequest {
  /** For a URL that may be signed: what stands for it, and for its redirects, in `read`, rows and the archive. */
  shownAs?: string | undefined;
  /**
   * Asks for a 2xx body as a stream, of at most this size in place of `maxBodySize`. Read it with `bodyChunks`, since in
   * a replay it comes whole. It is closed when `read` ends. The archive keeps it if it fits `maxBodySize` and was read
   * to its end. With `resumeHeaders`, `read` gets a `bookmark` in a run, and a try that finds one set sends these
   * further headers for its place.
   */
  stream?: { maxBytes: number; resumeHeaders?(place: unknown): Record<string, string> } | undefined;
}

/**
 * Lets the next try at a task go on where this one ends, even by a kill. A place is plain JSON of at most 100 kB, and
 * must cover exactly the records that were emitted before it is given.
 */
export interface StreamBookmark {
  /** Where an earlier try of this walk got to. Records that are emitted now count as following its records. */
  readonly place: unknown;
  /** Stages what was emitted, and stores the place. */
  set(place: unknown): Promise<void>;
  /** As `set`, but only once about a piece of records has gathered. Call it often. */
  offer(place: unknown): Promise<void>;
  /** Makes the next try start over. */
  remove(): Promise<void>;
}

/** What `read` has beside its response. It works alike in a run, in `weir preview` and in `weir replay`. */
export interface ReadContext {
  /** When the response was asked for, in epoch milliseconds. */
  at: number;
  last?: LastReading | undefined;
  /** The server may have answered this request before, and that answer was lost. */
  isRepeat?: boolean | undefined;
  /**
   * Sends a further request, such as for a detail page, and follows its redirects. It passes the same hook, stack, rate
   * and budget as the task's own, and is archived with it, so that a replay answers it with no request. Its body
   * comes whole. A task's further requests go one at a time. Let an error that is no `Failure` pass.
   */
  fetch(request: FurtherRequest): Promise<HttpResponse>;
  /**
   * Hands over records before `read` has ended, so that a streamed body need not be held. Awaiting it is what bounds
   * memory. If the task then fails or is killed it is read again, and the sealer drops the repeats. `owner` is as in
   * `Reading`.
   */
  emit(records: SourceRecord[], owner?: string): Promise<void>;
  /**
   * Downloads a file through the same hook and stack, for a source with the trait `maxFileBytes`. The file is stored
   * before any record that holds its checksum. It throws `Skipped` if the file is gone, or robots.txt forbids it.
   */
  download(url: string): Promise<StoredFile>;
  bookmark?: StreamBookmark | undefined;
  /** Aborts when the worker must stop soon. A long reading can then set its bookmark, and throw `Postponed`. */
  stopping: AbortSignal;
}

/** A reading that failed, and still leads somewhere. */
export class FailureWithTasks extends Failure {
  constructor(
    { kind, message, masked, doubt }: Failure,
    readonly tasks: TaskSpec[],
  ) {
    super(kind, message, masked, doubt);
  }
}

export interface Verdict<Data = unknown> {
  /** Tasks with new identities keep the walk going, and `review` is called again when they are done. */
  tasks?: TaskSpec<Data>[] | undefined;
  doubt?: Doubt | undefined;
  /** Plain JSON of at most 100 kB. It is stored once the rows are sealed, unless there is doubt or it was a backfill. */
  cursor?: unknown;
  /** The walk stopped at what it already had, so it shows neither what is gone nor how large the source is. */
  stoppedEarly?: boolean | undefined;
  counts?: Record<string, number> | undefined;
}

/** A row of another source, as it was sealed. */
export interface SealedRow {
  seq: number;
  key: string;
  op: 'insert' | 'update' | 'delete';
  value: JsonObject;
  /** The run that fetched it, and when. */
  run?: string | undefined;
  fetchedAt?: string | undefined;
}

export interface OpenInputs {
  /** The sealed rows of a source with a `seq` above `afterSeq`, in order. */
  rowsOf(source: string, afterSeq: number): AsyncIterable<SealedRow>;
}

export interface WalkEvidence<Evidence> {
  /**
   * Shows all of a walk's evidence to `add`, in batches and in no order, and gives the state that `add` has made of
   * `initial`. The state may be stored between two batches, so it must hold all that `add` remembers, and no function.
   * Evidence with the same `groupOf` comes in one batch. A review may call this once.
   */
  fold<State extends object>(
    initial: State,
    add: (state: State, batch: Evidence[]) => void,
    groupOf?: (evidence: Evidence) => string,
  ): Promise<State>;
}

export interface CursorTools {
  /** The cursor for what a user typed. It throws if that is none. */
  parse(text: string): unknown;
  rebuild(rows: AsyncIterable<SealedRow>, now: number): Promise<unknown>;
  /** The epoch milliseconds that a cursor stands at, if it is a time. */
  time?(cursor: unknown): number | undefined;
}

/** What the engine must know of a source to plan its walks and to judge them. It is all plain data. */
export interface SourceTraits {
  /** The origins that the config gave its credentials to. Their hosts may be private addresses. */
  origins: readonly string[];
  /** Further hostnames that the config names. They may be private too, but get no credentials. */
  hostnames?: readonly string[] | undefined;
  /**
   * True if a task means the same in any walk, as a web page does. A task that is still waiting or has failed is then
   * carried into later walks. Otherwise a new walk replaces every task that is left of the last one.
   */
  lasting?: boolean | undefined;
  /** The source whose run must end before this source's run opens. */
  parent?: string | undefined;

  /** Deeper tasks are counted, not fetched. With a limit, a task that is found again nearer the start is read again. */
  maxDepth?: number | undefined;
  /** How many tasks a walk may have. */
  maxPages?: number | undefined;
  order?: 'breadth' | 'depth' | undefined;

  /** With a cursor, walks are incremental until the last full one is this old. Without this, every walk is full. */
  reconcileMs?: number | undefined;
  /** With `rulesDigest`: how often a walk ignores the page cache and reads every page again. */
  rereadMs?: number | undefined;

  /**
   * True if a request makes something at the origin, such as a job. Each task is then stored before the next is sent,
   * so that a kill repeats only the one in flight, and `weir doctor` sends none.
   */
  hasSideEffects?: boolean | undefined;
  /** True if the source has no opening task, so that no walk can show that a key is gone. */
  onlyAdded?: boolean | undefined;
  /** True if one whole walk can miss a live record. A key is then deleted only when two walks in a row lack it. */
  confirmsDeletes?: boolean | undefined;
  /** True if a response may be a streamed file of any size. Sealing then spares memory before time. */
  streams?: boolean | undefined;
  /** True if `judgeSharedKey` always names the second record, so that records in different pieces need no comparing. */
  keepsLast?: boolean | undefined;
  /** True if the source may ask for a page to be rendered. */
  renders?: boolean | undefined;
  /** The limit for one file, if the source may download any. */
  maxFileBytes?: number | undefined;
  /** True if some records use their fingerprint as their key, so that an edit makes a new key. */
  keyless?: boolean | undefined;

  /** Changes whenever `read` could give something else for the same page. It switches the page cache on. */
  rulesDigest?: string | undefined;
  /** Changes with the config that decides which pages are in scope. If it changes, an unfinished walk restarts. */
  scopeDigest?: string | undefined;
  /** Changes with the config that extracts records. It restarts a walk too, unless a canary may differ in it. */
  extractionDigest?: string | undefined;
  /**
   * The settings that say what is asked of the origin. When they change, the next run is full. A canary may differ
   * from the stable code in the `loose` ones.
   */
  asks?: { fixed: unknown; loose?: unknown } | undefined;
}

/** For a source whose records may span a list and a detail page. A detail's task carries the list's half in its `data`. */
export interface DetailTasks<Data = unknown> {
  isDetail(data: Data | undefined): boolean;
  /** Whether this is a detail whose half was read from its list by other rules than today's. */
  isOutdated(data: Data | undefined): boolean;
  /** For a detail, a task that reads its list. */
  listOf(data: Data | undefined): TaskSpec<Data> | undefined;
  /** The keys that a detail will give unless it redirects, as far as they can be told before it is fetched. */
  keysOf(task: TaskSpec<Data>): string[];
  /** The task's `data`, in which each list's half with one of these keys keeps only what makes its key. */
  withoutValues(task: TaskSpec<Data>, keys: ReadonlySet<string>): Data | undefined;
  /** For each rule with `detail`, a task that reads this page as its detail, with no list. */
  withoutList(page: TaskSpec<Data>): TaskSpec<Data>[];
}

/** For a source whose tasks are pages that a URL alone names. */
export interface PageTasks<Data = unknown> {
  /** The task for a URL given to `weir add`. */
  added(url: string): TaskSpec<Data>;
  /** The task that a link on the page `from` would give, and whether such a link is followed. */
  linked?(url: URL, from: TaskSpec<Data>): { task: TaskSpec<Data>; isInScope: boolean };
  /** Whether this is the `data` of an added task, which no walk would find again. */
  wasAdded(data: Data | undefined): boolean;
  /** Whether a walk is still whole if robots.txt bans this task. Otherwise a ban rules out deletions. */
  isDispensable(task: Pick<TaskSpec<Data>, 'data'>): boolean;
  readonly details?: DetailTasks<Data> | undefined;
}

/** A source's say in what the request stack does with a response before `read` gets it. */
export interface ResponseRules<Data = unknown> {
  /** Whether a redirect to `url` is followed. By default every one is. */
  follows?(task: TaskSpec<Data>, url: string): boolean;
  /** Whether a redirect that `follows` refuses is fetched anyway, for `read` to look at. It may throw a `Failure`. */
  inspects?(task: TaskSpec<Data>, url: string, last: LastReading | undefined): boolean;
  /** The URL that this response redirects to by its content, if it does. */
  redirectIn?(task: TaskSpec<Data>, response: HttpResponse): string | undefined;
  /** Unpacks a body that is a packed file. The archive then keeps the content, in which secrets can be masked. */
  unpack?: ((response: HttpResponse) => Promise<HttpResponse>) | undefined;
  /** Whether `read` is to be given this 429. Otherwise the 429 holds the host back. */
  explains429?: ((response: HttpResponse) => Promise<boolean>) | undefined;
}

/**
 * Judges two differing records that have one key. It names the one to keep if they are versions of one record, and
 * says `conflict` if they are plainly two records.
 */
export type SharedKeyJudge = (first: JsonObject, second: JsonObject) => 'first' | 'second' | 'conflict' | 'unknown';

export interface Source<Data = unknown, Evidence = unknown> {
  readonly traits: Readonly<SourceTraits>;

  /** The opening tasks. It may be called again for the same walk. A `Failure` ends the run with its message. */
  open(walk: Walk, inputs: OpenInputs): Iterable<TaskSpec<Data>> | AsyncIterable<TaskSpec<Data>>;
  /** The same tasks as `open`, for a source that may have more than one invocation can write, or memory can hold. */
  openInParts?(walk: Walk, inputs: OpenInputs, regroup: Regroup): Promise<Parts<Iterable<TaskSpec<Data>>>>;
  request(task: TaskSpec<Data>, walk: Walk): SourceRequest;
  /** Reads the final response, whatever its status, or throws what `base/failures.ts` defines. */
  read(
    task: TaskSpec<Data>,
    response: HttpResponse,
    walk: Walk,
    context: ReadContext,
  ): Promise<Reading<Data, Evidence>>;
  /** Called when every task of the walk is done and none raised a doubt. */
  review?(walk: Walk, evidence: WalkEvidence<Evidence>): Promise<Verdict<Data>>;
  /** The task as the archive keeps it, or nothing to keep its responses out. By default it is kept whole. */
  toArchive?(task: TaskSpec<Data>): TaskSpec<Data> | undefined;

  /** The values of a task's placeholders, by names such as `each.shop`, for `transform.set`. */
  placeholders?(task: TaskSpec<Data>): Readonly<JsonObject>;
  /** Gives the records of a task that `transform.where` keeps, reshaped. `registry.ts` adds it to a source of any type. */
  readonly transform?: ((records: SourceRecord[], task: TaskSpec) => SourceRecord[]) | undefined;

  /** The task for an id given to `weir add`. It gives no evidence for the cursor. */
  addedId?(id: string): TaskSpec<Data>;

  readonly cursors?: CursorTools | undefined;
  readonly pages?: PageTasks<Data> | undefined;
  readonly responses?: ResponseRules<Data> | undefined;
  /** For a source that reads lists. A reading's `owner` then names a list, and two records with one key raise a doubt. */
  readonly judgeSharedKey?: SharedKeyJudge | undefined;
}
