// One try at one task: ask, or recall, and turn the answer into entries and finds.

import { maskDoubt } from '../../base/doubts/doubt.js';
import { messageOf } from '../../base/errors.js';
import { Failure, Postponed, Skipped, Throttled } from '../../base/failures.js';
import type { HttpRequest, HttpResponse, Send } from '../../base/http.js';
import { isRedirect } from '../../net/layers/redirects.js';
import type { Recorder } from '../../output/archive/recorder.js';
import type { Entry } from '../../output/staging.js';
import type { Reading, Replacement, TaskSpec, Walk } from '../../sources/source.js';
import type { Job } from '../context/job.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { isProbe, type PageCache, type Task } from '../state/task.js';
import type { TaskRow } from '../state/task-table.js';
import type { FillCounter } from '../state/vitals/fill-tally.js';
import type { Engine } from '../worker/engine.js';
import { ownerOf, recordEntries } from './entries.js';
import { taskRedirects } from './follow-redirects.js';
import { knownTasks, suspicionOf } from './hold-back.js';
import { lastModifiedOf, rulesDigest, trustedModified, usableCache, validator } from './page-cache.js';
import type { PageCacheStore } from './page-cache-store.js';
import { type HookedRequest, hookedRequest } from './request-hook.js';
import { oneForEachKey } from './shared-keys.js';

export interface TaskContext {
  engine: Engine;
  job: Job;
  send: Send;
  shelf: PageCacheStore;
  fill: FillCounter;
  /** With `archive`. */
  recorder: Recorder | undefined;
  lastFull: number;
}

export interface Read extends Pick<Task, 'counts' | 'doubt' | 'evidence' | 'memo' | 'last' | 'suspicion'> {
  entries: Entry[];
  tasks: TaskSpec[];
  status?: number;
  held?: Held<Read> | undefined;
}

/** A reading that is held back, and stays in memory until its batch ends, since the batch may show it to be an edit. */
export interface Held<Result> {
  replacement: Replacement;
  bytes: number;
  /** Gives what the task would have given if it had not been held back. */
  release(): Promise<Result>;
}

/** With a task's other fields, this keeps its row within the table's limit. */
const MAX_CARRIED_CHARS = 300_000;

function specOf({ sk, value: { url, depth, data, modified } }: TaskRow): TaskSpec {
  return { identity: sk, url, depth, data, modified };
}

/** A source is pure, so an error that it did not mean would only come again. */
async function inSource<T>(call: () => T | Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    const meant = [Failure, Postponed, Skipped, Throttled].some((kind) => error instanceof kind);
    throw meant ? error : new Failure('fatal', messageOf(error));
  }
}

export async function requestFor(runtime: SourceRuntime, walk: Walk, spec: TaskSpec): Promise<HookedRequest> {
  return hookedRequest(runtime.options, await inSource(() => runtime.source.request(spec, walk)), spec.url);
}

function conditional(request: HttpRequest, memo: PageCache | undefined): HttpRequest {
  if (!memo?.etag && !memo?.lastModified) return request;
  const validators = {
    ...(memo.etag && { 'if-none-match': memo.etag }),
    ...(memo.lastModified && { 'if-modified-since': memo.lastModified }),
  };
  return { ...request, headers: { ...request.headers, ...validators } };
}

async function recalled(
  { engine, job: { walk }, shelf }: TaskContext,
  row: TaskRow,
  memo: PageCache,
): Promise<Read | undefined> {
  const gave = await shelf.recall(row.sk, memo);
  if (gave === undefined) return undefined;
  const { depth, modified, last } = row.value;
  const again = memo.walk === walk.number;
  return {
    entries: gave.keys.map((key) => ({ kind: 'seen', key, walk: walk.number, owner: memo.owner })),
    tasks: gave.tasks.map((task) => ({ ...task, depth: task.depth + depth })),
    counts: again ? memo.counts : { ...memo.counts, unchanged: 1 },
    memo: { ...memo, walk: walk.number, depth, modified: trustedModified(modified, engine.clock.now()) },
    last,
  };
}

function cacheOf(
  context: TaskContext,
  row: TaskRow,
  response: HttpResponse,
  { direct, at }: { direct: boolean; at: number },
  read: Read,
  owner: string | undefined,
): PageCache | undefined {
  const { runtime, walk } = context.job;
  const { url, data, depth } = row.value;
  const modified = trustedModified(row.value.modified, at);
  if (runtime.rules === undefined || read.doubt !== undefined || response.status !== 200) return undefined;
  // Behind a redirect, a validator would be sent to another URL than the one that gave it.
  const etag = direct ? validator(response.headers.etag) : undefined;
  const lastModified = direct ? lastModifiedOf(response, at) : undefined;
  if (!etag && !lastModified && !modified && runtime.source.traits.maxDepth === undefined) return undefined;
  const keys = read.entries.map(({ key }) => key);
  const tasks = read.tasks.map((task) => ({ ...task, depth: task.depth - depth }));
  const gave = context.shelf.keep(row.sk, { keys, tasks }, [
    url,
    data,
    row.value.modified,
    modified,
    etag,
    lastModified,
  ]);
  return {
    rules: rulesDigest(runtime.rules, row.value),
    walk: walk.number,
    depth,
    archived: context.recorder && at,
    etag,
    lastModified,
    modified,
    owner,
    counts: read.counts,
    gave,
  };
}

function checkSizes({ tasks, evidence }: Reading, own: unknown): void {
  for (const carried of [evidence === undefined ? undefined : [own, evidence], ...tasks.map(({ data }) => data)]) {
    if (carried !== undefined && Buffer.byteLength(JSON.stringify(carried)) > MAX_CARRIED_CHARS) {
      throw new Failure(
        'fatal',
        `The response gives more than ${MAX_CARRIED_CHARS} bytes to carry to the next request. Ask for smaller pages.`,
      );
    }
  }
}

/** Throws what `http/failures.ts` defines. */
export async function readTask(context: TaskContext, row: TaskRow): Promise<Read> {
  const { engine, job, lastFull } = context;
  const { runtime, run, walk } = job;
  const { source } = runtime;
  const spec = specOf(row);

  const archivedSince = engine.clock.now() - (runtime.options.retention.archive ?? Number.POSITIVE_INFINITY) / 2;
  const memo = usableCache(row.value, {
    rules: runtime.rules,
    maxDepth: source.traits.maxDepth,
    validFrom: Math.max(lastFull, walk.reread?.walk ?? 0),
    archivedSince,
  });
  // Open again only because it was found nearer the start, rather than because somebody asked for it.
  const justRead = memo?.walk === walk.number && row.value.run === run.number && row.value.depth < memo.depth;
  const undisputed = justRead || (spec.modified !== undefined && memo?.modified === spec.modified);
  const known = memo && undisputed ? await recalled(context, row, memo) : undefined;
  if (known) return known;

  if (row.value.named) engine.network.trust(runtime, row.value.named);
  const { request, withoutAdditions } = await requestFor(runtime, walk, spec);
  let [hops, at] = [0, 0];
  const tape = isProbe(row.value) ? undefined : context.recorder?.tape(spec, row.rev);
  const follow = taskRedirects(
    source,
    spec,
    row.value.last,
  )(async (hop) => {
    [hops, at] = [hops + 1, engine.clock.now()];
    const answer = context.send(hop);
    const kept = answer.then(withoutAdditions);
    const response = await (tape ? tape.hop(at, kept) : kept);
    // A redirect is followed as the server gave it, since its target may need the hook's signature.
    return isRedirect(response) ? answer : response;
  });
  const send = tape ? tape.wholeBodies(follow) : follow;

  let response = await send(conditional(request, memo));
  if (response.status === 304 && memo) {
    const unchanged = await recalled(context, row, memo);
    if (unchanged) return { ...unchanged, status: 304 };
    hops = 0;
    response = await send(request);
  }

  const reading = await inSource(() => source.read(spec, response, walk, row.value.last));
  checkSizes(reading, spec.data);
  const suspicion = suspicionOf(engine, job, row.value, reading);
  const release = (): Promise<Read> => acceptReading(context, row, reading, { response, direct: hops === 1, at, tape });
  if (suspicion === undefined) return release();
  const tasks = await knownTasks(engine, job, reading.tasks);
  const held =
    suspicion.stage === 'held'
      ? { replacement: suspicion.replacement, bytes: response.body.length, release }
      : undefined;
  return { entries: [], tasks, last: row.value.last, suspicion, status: response.status, held };
}

interface Answered {
  response: HttpResponse;
  /** Whether it came with no redirect. */
  direct: boolean;
  /** When it was asked for. */
  at: number;
  tape: ReturnType<Recorder['tape']> | undefined;
}

/** Turns a reading into the entries to stage, and what the task's row is to keep. */
async function acceptReading(context: TaskContext, row: TaskRow, reading: Reading, answered: Answered): Promise<Read> {
  const { engine, job } = context;
  const { runtime } = job;
  const { response, at, tape } = answered;
  const owner = ownerOf(reading);
  const from = { task: row.sk, claim: row.rev, url: response.url, body: response.body, at, owner };
  let masked = 0;
  const watchers = { fill: context.fill, onMasked: () => void masked++ };
  const all = await inSource(() => recordEntries(job, engine.config.redactor, reading.records, from, watchers));
  const { entries, conflicts, doubt: conflict } = oneForEachKey(runtime, all);
  tape?.gave(entries.map(({ key }) => key));
  const { tasks, doubt = conflict, evidence } = reading;
  const counts = conflicts > 0 ? { ...reading.counts, conflicts } : reading.counts;
  const read: Read = {
    entries,
    tasks,
    counts: masked > 0 ? { ...counts, masked } : counts,
    doubt: doubt && maskDoubt(doubt, engine.config.redactor.text),
    last: reading.summary ?? row.value.last,
    evidence,
    status: response.status,
  };
  if (reading.uncacheable) return read;
  return { ...read, memo: cacheOf(context, row, response, answered, read, owner) };
}
