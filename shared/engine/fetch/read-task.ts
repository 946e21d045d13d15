// One try at one task in a run. It answers from the page cache where it can, and otherwise fetches the task and takes
// the step. It adds what only a run has: validators, the archive, held-back pages and staged pieces.

import { withFields } from '../../base/collections.js';
import { maskDoubt } from '../../base/doubts/doubt.js';
import { Failure } from '../../base/failures.js';
import type { Send } from '../../base/http.js';
import type { Recorder } from '../../output/archive/recorder.js';
import type { Entry } from '../../output/staging.js';
import type { Reading, Replacement, TaskSpec } from '../../sources/source.js';
import type { Job } from '../context/job.js';
import { knownTest } from '../frontier/admit.js';
import { isProbe, isRepeat, type PageCache, type Task } from '../state/task.js';
import type { TaskRow } from '../state/task-table.js';
import type { FillCounter } from '../state/vitals/fill-tally.js';
import { openBookmark } from './bookmark.js';
import { type ClaimedRow, outdateCache } from './claim.js';
import { ownerOf } from './entries.js';
import { type FetchedResponses, taskFetcher } from './fetch-task.js';
import { knownTasks, suspicionOf } from './hold-back.js';
import {
  type CacheConditions,
  lastModifiedOf,
  rulesDigest,
  trustedModified,
  usableCache,
  validator,
  validatorsOf,
} from './page-cache.js';
import type { PageCacheStore } from './page-cache-store.js';
import type { FetchPorts } from './ports.js';
import { runStep } from './step.js';

export interface TaskContext {
  ports: FetchPorts;
  job: Job;
  send: Send;
  pageCaches: PageCacheStore;
  fill: FillCounter;
  /** Present if the source has `archive`. */
  recorder: Recorder | undefined;
  caching: CacheConditions;
  /** Aborts when the worker is stopping. */
  signal: AbortSignal;
  /** Makes entries durable now, before their task is done, and gives their receipt. */
  stagePiece(entries: Entry[]): Promise<string>;
}

export interface Read extends Pick<Task, 'counts' | 'doubt' | 'evidence' | 'memo' | 'last' | 'suspicion' | 'receipts'> {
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

/** The most that a task may carry as `data` and `evidence`, so that its row stays within DynamoDB's 400 kB. */
const MAX_CARRIED_CHARS = 300_000;

function specOf({ sk, value: { url, depth, data, modified } }: TaskRow): TaskSpec {
  return { identity: sk, url, depth, data, modified };
}

async function fromCache(
  { ports, job, pageCaches }: TaskContext,
  row: TaskRow,
  cache: PageCache,
): Promise<Read | undefined> {
  const gave = await pageCaches.recall(row.sk, cache);
  if (gave === undefined) return undefined;
  const { depth, modified, last } = row.value;
  const { walk } = job;
  // An added list's details are fetched again, even if the walk has them.
  const isKnown = row.value.addedAt === undefined ? knownTest(job) : () => false;
  const again = cache.walk === walk.number;
  return {
    entries: gave.keys.map((key) => ({ kind: 'seen', key, walk: walk.number, owner: cache.owner })),
    tasks: gave.tasks
      .filter((task) => !isKnown(task.identity, task.depth + depth))
      .map((task) => ({ ...task, depth: task.depth + depth })),
    counts: again ? cache.counts : withFields(cache.counts ?? {}, { unchanged: 1 }),
    memo: withFields(cache, {
      walk: walk.number,
      depth,
      modified: trustedModified(modified, ports.clock.now()),
      changed: undefined,
    }),
    last,
  };
}

function cacheOf(
  context: TaskContext,
  row: TaskRow,
  { response, direct, at }: FetchedResponses,
  read: Read,
  owner: string | undefined,
): PageCache | undefined {
  const { runtime, walk } = context.job;
  const { url, data, depth } = row.value;
  const modified = trustedModified(row.value.modified, at);
  if (runtime.pageRulesDigest === undefined || read.doubt !== undefined || response.status !== 200) return undefined;
  // Behind a redirect, a validator would be sent to another URL than the one that gave it.
  const etag = direct ? validator(response.headers.etag) : undefined;
  const lastModified = direct ? lastModifiedOf(response, at) : undefined;
  if (!etag && !lastModified && !modified && runtime.source.traits.maxDepth === undefined) return undefined;
  const keys = read.entries.map(({ key }) => key);
  const tasks = read.tasks.map((task) => ({ ...task, depth: task.depth - depth }));
  const gave = context.pageCaches.keep(row.sk, { keys, tasks }, [
    url,
    data,
    row.value.modified,
    modified,
    etag,
    lastModified,
  ]);
  return {
    rules: rulesDigest(runtime.pageRulesDigest, row.value),
    walk: walk.number,
    depth,
    archived: context.recorder && at,
    etag,
    lastModified,
    modified,
    changed: row.value.memo && true,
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

/** Throws what `base/failures.ts` defines. */
export async function readTask(context: TaskContext, row: ClaimedRow): Promise<Read> {
  const { ports, job, caching } = context;
  const { runtime, run, walk } = job;
  const { source } = runtime;
  const spec = specOf(row);

  const cache = usableCache(row.value, caching);
  // This run has read the page already, and reopened its task only because a shorter path to it was found.
  const justRead = cache?.walk === walk.number && row.value.run === run.number && row.value.depth < cache.depth;
  const needsNoRequest = justRead || (spec.modified !== undefined && cache?.modified === spec.modified);
  const cached = cache && needsNoRequest ? await fromCache(context, row, cache) : undefined;
  if (cached) return cached;

  if (row.value.named) ports.network.trust(runtime, row.value.named);
  const { last } = row.value;
  const { redactor } = ports.config;
  const archived = source.toArchive ? source.toArchive(spec) : spec;
  const recording = isProbe(row.value) ? undefined : archived && context.recorder?.startRecording(archived, row.rev);
  let receipts = '';
  const fetchTask = await taskFetcher({
    runtime,
    walk,
    task: spec,
    send: context.send,
    clock: ports.clock,
    last,
    recording,
    keepFiles: { store: ports, run: run.id },
    openBookmark: () => openBookmark(ports, job, row, () => receipts),
  });
  let responses = await fetchTask(validatorsOf(cache));
  if (responses.response.status === 304 && cache) {
    const unchanged = await fromCache(context, row, cache);
    if (unchanged) return withFields(unchanged, { status: 304 });
    responses = await fetchTask();
  }
  await outdateCache(ports, job, row);
  const { status, body } = responses.response;

  async function onPiece(entries: Entry[]): Promise<void> {
    if (isProbe(row.value)) return;
    recording?.gave(entries, { more: true });
    receipts += await context.stagePiece(entries);
  }
  const { fill, signal: stopping } = context;
  const { reading, finish } = await runStep(
    {
      runtime,
      redactor,
      store: ports,
      walk,
      runId: run.id,
      task: spec,
      claim: row.rev,
      last,
      isRepeat: isRepeat(row.value),
      fill,
      stopping,
      onPiece,
    },
    responses,
  );
  checkSizes(reading, spec.data);
  const details = recording && source.pages?.details;
  const detailUrls = details && reading.tasks.filter(({ data }) => details.isDetail(data)).map(({ url }) => url);
  if (detailUrls?.length) recording?.ledTo(detailUrls);

  async function release(): Promise<Read> {
    const { entries, counts, doubt, cacheable } = await finish();
    const { bookmark } = responses;
    // A try that went on from a bookmark has not seen all of the response's keys, so the archive gets no list of them.
    if (!bookmark?.saved) recording?.gave(entries);
    if (bookmark) await bookmark.remove();
    const read: Read = {
      entries,
      tasks: reading.tasks,
      counts,
      doubt: doubt && maskDoubt(doubt, redactor.text),
      last: reading.summary ?? last,
      evidence: reading.evidence,
      receipts: (bookmark?.receipts ?? '') + receipts || undefined,
      status,
    };
    return cacheable ? withFields(read, { memo: cacheOf(context, row, responses, read, ownerOf(reading)) }) : read;
  }

  const suspicion = suspicionOf(ports, job, row.value, reading);
  if (suspicion === undefined) return release();
  const tasks = await knownTasks(ports, job, reading.tasks);
  const held =
    suspicion.stage === 'held' ? { replacement: suspicion.replacement, bytes: body.length, release } : undefined;
  return { entries: [], tasks, last, suspicion, status, held };
}
