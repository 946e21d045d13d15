// The one step that turns a task's responses into entries and further tasks. Runs, `weir preview` and `weir replay` all
// take it, and differ only in where the responses come from and in what becomes of the entries:
//
//   responses ─► the source's `read` ─► `transform` ─► the `record` hook ─► secrets, keys, versions ─► one entry for each key
//
// Records that a source emits while its body streams in leave in pieces of bounded size, before the step has ended.
import { withFields } from '../../base/collections.js';
import type { Doubt } from '../../base/doubts/doubt.js';
import { messageOf } from '../../base/errors.js';
import { Failure, Postponed, Skipped, Throttled } from '../../base/failures.js';
import type { HttpResponse } from '../../base/http.js';
import type { Redactor } from '../../base/options/source-options.js';
import type { SourceRecord } from '../../base/records/identify.js';
import type { StoredFile } from '../../base/stored-file.js';
import type { Entry, RecordEntry } from '../../output/staging.js';
import type { LastReading, ReadContext, Reading, TaskSpec, Walk } from '../../sources/source.js';
import type { Store } from '../../store/ports/store.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import type { FillCounter } from '../state/vitals/fill-tally.js';
import { ownerOf, recordEntries } from './entries.js';
import { withStoredKeys } from './masked-keys.js';
import { oneForEachKey } from './shared-keys.js';

/** A piece ends with the record that takes it past this size. */
export const PIECE_BYTES = 4 * 2 ** 20;
/** Roughly what an entry takes beside its record and key, so that a piece of tiny records is bounded too. */
const ENTRY_BYTES = 200;
/** A place that a source offers ends a piece of this size early, so that pieces and bookmarks mostly coincide. */
const BOOKMARK_BYTES = 0.75 * PIECE_BYTES;
const NEVER = new AbortController().signal;

export function entryBytes(entry: Entry): number {
  return (entry.kind === 'record' ? entry.json.length : 0) + entry.key.length + ENTRY_BYTES;
}

/** How far a step has come. A later try that starts from this continues the same reading of the same response. */
export interface StepProgress {
  /** The source's own note of where it is. */
  place: unknown;
  /** The first try's, so that the sealer knows all the records as those of one response. */
  at: number;
  claim: string;
  position: number;
  masked: number;
  conflicts: number;
  filtered: number;
  doubt?: Doubt | undefined;
}

export interface Bookmark {
  readonly saved: StepProgress | undefined;
  isOverdue(): boolean;
  save(progress: StepProgress): Promise<void>;
  remove(): Promise<void>;
}

export interface TaskFiles {
  download(url: string): Promise<StoredFile>;
  /** Stores for good the downloads that these entries name. It must end before they are staged. */
  publish(entries: readonly RecordEntry[]): Promise<void>;
}

/** A task's own response and the way to further ones, from the network or from the archive. */
export interface TaskResponses {
  response: HttpResponse;
  /** When the response was asked for. */
  at: number;
  fetch: ReadContext['fetch'];
  /** The page as a browser showed it, if the source has had it rendered. */
  rendered?: (() => HttpResponse | undefined) | undefined;
  /** Present if the source downloads files. */
  files?: TaskFiles | undefined;
  /** Closes the response's stream, however much of it was read. */
  close?: (() => void) | undefined;
  bookmark?: Bookmark | undefined;
}

export interface StepInput {
  runtime: SourceRuntime;
  redactor: Redactor;
  /** Only read, for the keys that records already have. A preview before the first run has none. */
  store: Store | undefined;
  walk: Walk;
  runId: string;
  /** Its `identity` is the id of its row. */
  task: TaskSpec;
  /** Names this try at the task, in its records' versions. */
  claim: string;
  /** In a replay, that replay's number. */
  replay?: number | undefined;
  last?: LastReading | undefined;
  isRepeat?: boolean | undefined;
  fill?: FillCounter | undefined;
  stopping?: AbortSignal | undefined;
  /** Takes each full piece. The source waits for it, and whatever it throws ends the step. */
  onPiece(entries: RecordEntry[]): Promise<void> | void;
}

export interface StepResult {
  /** The entries that no piece has taken. For most tasks, that is all of them. */
  entries: RecordEntry[];
  counts: Record<string, number> | undefined;
  doubt: Doubt | undefined;
  /** Whether a 304 for the task's own request could stand for all this in a later walk. */
  cacheable: boolean;
}

export interface Step {
  reading: Reading;
  /** Makes entries of the reading's records. A caller that holds the reading back calls it later, or never. */
  finish(): Promise<StepResult>;
}

/** A source is pure, so an error that it did not intend would only come again, and is fatal. */
export async function inSource<T>(call: () => T | Promise<T>, notItsOwn?: ReadonlySet<unknown>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    const intended = [Failure, Postponed, Skipped, Throttled].some((kind) => error instanceof kind);
    throw intended || notItsOwn?.has(error) ? error : new Failure('fatal', messageOf(error));
  }
}

interface EntryCollector {
  emit(records: SourceRecord[], owner?: string): Promise<void>;
  /** Stages the records so far and saves the place, if at least `leastBytes` of them have come since the last one. */
  mark(place: unknown, leastBytes: number): Promise<void>;
  finish(reading: Reading): Promise<Omit<StepResult, 'cacheable'>>;
}

function entryCollector(input: StepInput, responses: TaskResponses): EntryCollector {
  const { response, bookmark } = responses;
  const { saved } = bookmark ?? {};
  const [at, claim] = saved ? [saved.at, saved.claim] : [responses.at, input.claim];
  const { runtime, redactor, store, walk, task, replay, fill } = input;
  const { transform } = runtime.source;
  const extractor = { runtime, run: { id: input.runId }, walk };
  let held: RecordEntry[] = [];
  let [heldBytes, unmarkedBytes] = [0, 0];
  let { position = 0, masked = 0, conflicts = 0, filtered = 0, doubt: conflictDoubt } = saved ?? {};
  const comparesPieces = runtime.source.judgeSharedKey !== undefined && !runtime.source.traits.keepsLast;

  async function entriesOf(records: SourceRecord[], owner: string | undefined): Promise<RecordEntry[]> {
    const { url, body } = response;
    const from = { task: task.identity, claim, url, body, at, owner: ownerOf({ owner }), replay, position };
    // `late` says that a cursor missed a record, and no cursor has missed what only new rules bring out.
    const given = replay === undefined ? records : records.map(({ value, key }) => ({ value, key }));
    const onMasked = (): void => void masked++;
    const kept = transform ? await inSource(() => transform(given, task)) : given;
    filtered += given.length - kept.length;
    const entries = await inSource(() => recordEntries(extractor, redactor, kept, from, { fill, onMasked }));
    // The `record` hook may make several entries of one record.
    position += Math.max(records.length, entries.length);
    const keyed = store ? await withStoredKeys(store, runtime.name, redactor, entries) : entries;
    await responses.files?.publish(keyed);
    return keyed;
  }

  function takeHeld(): RecordEntry[] {
    const distinct = oneForEachKey(runtime, held);
    conflicts += distinct.conflicts;
    conflictDoubt ??= distinct.doubt;
    [held, heldBytes] = [[], 0];
    return distinct.entries;
  }

  return {
    async emit(records, owner) {
      for (const entry of await entriesOf(records, owner)) {
        if (comparesPieces) entry.streamed = true;
        held.push(entry);
        heldBytes += entryBytes(entry);
        unmarkedBytes += entryBytes(entry);
        if (heldBytes >= PIECE_BYTES) await input.onPiece(takeHeld());
      }
    },
    async mark(place, leastBytes) {
      if (unmarkedBytes < leastBytes) return;
      unmarkedBytes = 0;
      if (held.length > 0) await input.onPiece(takeHeld());
      await bookmark?.save({ place, at, claim, position, masked, conflicts, filtered, doubt: conflictDoubt });
    },
    async finish({ records, owner, counts, doubt }) {
      held = held.concat(await entriesOf(records, owner));
      const entries = takeHeld();
      const added = {
        ...(conflicts > 0 && { conflicts }),
        ...(masked > 0 && { masked }),
        ...(filtered > 0 && { filtered }),
      };
      return {
        entries,
        counts: conflicts + masked + filtered > 0 ? { ...counts, ...added } : counts,
        doubt: doubt ?? conflictDoubt,
      };
    },
  };
}

/** Throws what `base/failures.ts` defines, and whatever `onPiece` or a further request threw. */
export async function runStep(input: StepInput, responses: TaskResponses): Promise<Step> {
  const { runtime, task, walk, last, isRepeat, stopping = NEVER } = input;
  const collector = entryCollector(input, responses);
  const errorsOfOurs = new Set<unknown>();
  let usedContext = false;
  let emitted = Promise.resolve();

  function tracked<T>(call: Promise<T>): Promise<T> {
    usedContext = true;
    call.catch((error: unknown) => errorsOfOurs.add(error));
    return call;
  }

  function inOrder(call: () => Promise<void>): Promise<void> {
    emitted = tracked(emitted.then(call));
    return emitted;
  }

  const { bookmark, files } = responses;
  const context: ReadContext = {
    at: responses.at,
    last,
    isRepeat,
    stopping,
    fetch: (request) => tracked(responses.fetch(request)),
    download: (url) => tracked(files?.download(url) ?? Promise.reject(new Error('This source downloads no files.'))),
    emit: (records, owner) => inOrder(() => collector.emit(records, owner)),
    bookmark: bookmark && {
      place: bookmark.saved?.place,
      set: (place) => inOrder(() => collector.mark(place, 0)),
      offer: (place) => inOrder(() => collector.mark(place, bookmark.isOverdue() ? 0 : BOOKMARK_BYTES)),
      remove: () => inOrder(bookmark.remove),
    },
  };
  const reading = await inSource(
    () => runtime.source.read(task, responses.response, walk, context),
    errorsOfOurs,
  ).finally(responses.close);
  // Even if the source caught the error or did not wait, a task must not end well once records were dropped.
  await emitted;
  return {
    reading,
    finish: async () =>
      withFields(await collector.finish(reading), { cacheable: !reading.uncacheable && !usedContext }),
  };
}
