// What a batch's finished tasks have left in memory. Records are normally staged together when the batch ends, which
// costs one write. If they grow large, or the worker is short of memory, they are staged early, in pieces. So are
// an added task's, if the batch goes on for long after it, and a chain's, while its next page is asked for.
import type { Entry } from '../../output/staging.js';
import type { Clock } from '../../store/ports/clock.js';
import type { Holding } from '../context/memory-budget.js';
import type { TaskContext } from './read-task.js';
import { entryBytes, PIECE_BYTES } from './step.js';
import type { Outcome } from './try-task.js';

/** The most that one batch stages at once, and the most that it keeps of what cannot be staged early. */
const MAX_ENTRY_BYTES = 2 * PIECE_BYTES;
const MAX_LASTING_BYTES = 16 * 2 ** 20;
/** A chain's records are staged in pieces of this size, so that they are garbage while they are still young. */
const CHAIN_PIECE_BYTES = 768 * 1024;
/** Roughly what a found link takes. */
const FIND_BYTES = 170;
/** How long an added task's records wait for the rest of their batch. */
const ADDED_WAIT_MS = 1_000;

export interface Unstaged {
  /** Takes a finished task's outcome. It may stage the entries of this outcome and of earlier ones, and remove them. */
  add(outcome: Outcome): Promise<void>;
  /** Starts to stage what has gathered, if that is enough. It waits only for the write that it started before. */
  stageMeanwhile(): Promise<void>;
  /** Whether the batch should start no more tasks. */
  isFull(): boolean;
  /** Waits for the early writes, and throws what one threw. Call it once every task has ended. */
  end(): Promise<void>;
}

/** Gives each piece's entries, and the outcomes that they came from. */
function* piecesOf(outcomes: readonly Outcome[]): Iterable<{ entries: Entry[]; from: Set<Outcome> }> {
  let [entries, from, bytes]: [Entry[], Set<Outcome>, number] = [[], new Set(), 0];
  for (const outcome of outcomes) {
    for (const entry of outcome.entries ?? []) {
      if (bytes >= MAX_ENTRY_BYTES) {
        yield { entries, from };
        [entries, from, bytes] = [[], new Set(), 0];
      }
      entries.push(entry);
      from.add(outcome);
      bytes += entryBytes(entry);
    }
  }
  if (entries.length > 0) yield { entries, from };
}

/** `archivedBytes` gives the size of the responses that wait for the batch's archive file. */
export function trackUnstaged(
  clock: Clock,
  holding: Holding,
  stagePiece: TaskContext['stagePiece'],
  archivedBytes: () => number,
): Unstaged {
  let waiting: Outcome[] = [];
  let [waitingBytes, stagingBytes, otherBytes] = [0, 0, 0];
  let fault: { error: unknown } | undefined;
  /** Responses for the archive, held-back pages and found links all stay until the batch ends. */
  const lastingBytes = (): number => otherBytes + archivedBytes();
  const report = (): void => holding.set(waitingBytes + stagingBytes + lastingBytes());

  async function stageWaiting(): Promise<void> {
    const [outcomes, bytes] = [waiting, waitingBytes];
    [waiting, waitingBytes, stagingBytes] = [[], 0, stagingBytes + bytes];
    try {
      for (const { entries, from } of piecesOf(outcomes)) {
        const receipt = await stagePiece(entries);
        for (const outcome of from) outcome.receipts = (outcome.receipts ?? '') + receipt;
      }
    } catch (error) {
      fault ??= { error };
    }
    for (const outcome of outcomes) outcome.entries = [];
    stagingBytes -= bytes;
    report();
  }

  const ended = new AbortController();
  let isTimed = false;
  let timedWrites = Promise.resolve();
  async function stageSoon(earlier: Promise<void>): Promise<void> {
    isTimed = true;
    await clock.sleep(ADDED_WAIT_MS, ended.signal);
    isTimed = false;
    await Promise.all([earlier, ended.signal.aborted || stageWaiting()]);
  }

  let background = Promise.resolve();

  return {
    async add(outcome) {
      waiting.push(outcome);
      for (const entry of outcome.entries ?? []) waitingBytes += entryBytes(entry);
      otherBytes += (outcome.held?.bytes ?? 0) + FIND_BYTES * (outcome.finds?.length ?? 0);
      report();
      if (outcome.task.addedAt !== undefined && outcome.entries?.length && !isTimed)
        timedWrites = stageSoon(timedWrites);
      const helps = holding.isTooLarge() && waitingBytes > lastingBytes();
      if (helps || waitingBytes > MAX_ENTRY_BYTES) await stageWaiting();
    },
    async stageMeanwhile() {
      if (waitingBytes < CHAIN_PIECE_BYTES) return;
      const earlier = background;
      background = earlier.then(stageWaiting);
      await earlier;
    },
    isFull: () =>
      fault !== undefined ||
      lastingBytes() > MAX_LASTING_BYTES ||
      (holding.isTooLarge() && lastingBytes() >= waitingBytes + stagingBytes),
    async end() {
      ended.abort();
      await Promise.all([timedWrites, background]);
      if (fault) throw fault.error;
    },
  };
}
