// Lets a step that may outlast its invocation go on in the next one.
//
// The step keeps whatever it has worked out in its `Checkpoint`, and offers to pause wherever that state is consistent.
// A turn ends at the deadline, or after `turnMs`. The state is then saved, and the next turn calls the step from its
// start, where finished parts return at once. A step that ends within one turn writes nothing.
//
// The state can outgrow a row, so it is a file, and a row names that file. The row is replaced only over the revision
// that the turn began from. So of two twins one is kept whole, and a frozen worker cannot put back an older state.
// A crash loses one turn. A checkpoint may also be lost altogether, so every step must still be safe to repeat.

import { deserialize, serialize } from 'node:v8';
import pMap from 'p-map';
import { messageOf } from '../base/errors.js';
import type { Log } from '../base/log.js';
import { readRow, swapRow } from './change-row.js';
import type { Page } from './ports/keys.js';
import type { Store } from './ports/store.js';
import type { RowKey } from './ports/table.js';

/** Raise this when the state of any step changes its shape. Older checkpoints are then ignored. */
const STATE_FORMAT = 2;

class Paused extends Error {}

/** Says that the saved state cannot be used, and that the step must begin again. */
export class CheckpointLost extends Error {}

export interface Checkpoint {
  /** Whether the turn is over. Ask only after some work, so that every turn makes progress. */
  isDue(): boolean;
  /** Ends the turn, by throwing. */
  pause(): never;
  pauseIfDue(): void;
  /** The state that an earlier turn left under this name, or else `initial`. Change it in place. */
  state<State extends object>(name: string, initial: State): State;
  /** Runs `work` unless an earlier turn has seen it through. Do not change the result. */
  once<Result>(name: string, work: () => Promise<Result>): Promise<Result>;
  /** A new folder for files that the state refers to. It is removed when the step ends. */
  newFolder(): string;
}

export interface LongStep {
  /** The row and the folder for checkpoints, which a series of steps shares. */
  key: RowKey;
  folder: string;
  /** Names this step, and sorts after the ids of earlier ones. */
  id: string;
  /** The turn ends when this aborts, or after `turnMs`. */
  signal: AbortSignal;
  turnMs: number;
  /** Whether an error means that the step must begin again. After any other, it goes on from its last checkpoint. */
  mustRestart?: (error: unknown) => boolean;
}

interface Saved {
  path: string;
}

type States = Map<string, unknown>;

async function loadStates({ blobs, log }: Store & { log: Log }, path: string): Promise<States> {
  const content = await blobs.get(path);
  try {
    return content ? deserialize(content) : new Map();
  } catch (error) {
    log('warn', 'a checkpoint could not be read, so its step begins again', { path, error: messageOf(error) });
    return new Map();
  }
}

/** Gives a step one turn, and says whether the step has ended. */
export async function takeTurn(
  store: Store & { log: Log },
  { key, folder, id, signal, turnMs, mustRestart }: LongStep,
  work: (checkpoint: Checkpoint) => Promise<void>,
): Promise<boolean> {
  const { blobs, clock, random, table } = store;
  const ownFolder = `${folder}${id}-v${STATE_FORMAT}/`;
  const row = await readRow<Saved>(store, key);
  const states: States = row?.value.path.startsWith(ownFolder) ? await loadStates(store, row.value.path) : new Map();
  const began = clock.now();
  let hasFiles = row !== undefined;

  const checkpoint: Checkpoint = {
    isDue: () => signal.aborted || clock.now() - began >= turnMs,
    pause() {
      throw new Paused();
    },
    pauseIfDue() {
      if (checkpoint.isDue()) checkpoint.pause();
    },
    state<State>(name: string, initial: State): State {
      if (!states.has(name)) states.set(name, initial);
      return states.get(name) as State;
    },
    async once<Result>(name: string, part: () => Promise<Result>): Promise<Result> {
      if (!states.has(name)) states.set(name, await part());
      return states.get(name) as Result;
    },
    newFolder() {
      hasFiles = true;
      return `${ownFolder}${random.token()}/`;
    },
  };

  async function save(): Promise<void> {
    const path = `${ownFolder}${random.token()}.state`;
    await blobs.put(path, serialize(states));
    const unused = (await swapRow<Saved>(store, key, row, { path })) ? row?.value.path : path;
    if (unused !== undefined) await blobs.remove([unused]);
  }

  /** Removes the files of this step and of earlier ones. A worker that was frozen leaves those of later steps. */
  async function discard(): Promise<void> {
    if (!hasFiles) return;
    const paths: string[] = [];
    for await (const { path } of blobs.list(folder)) if (path < `${ownFolder}~`) paths.push(path);
    await blobs.remove(paths);
    if (row) await table.write([{ delete: key, over: row.rev }]);
  }

  try {
    await work(checkpoint);
  } catch (error) {
    if (error instanceof Paused) await save();
    else if (error instanceof CheckpointLost || mustRestart?.(error)) await discard();
    if (error instanceof Paused || error instanceof CheckpointLost) return false;
    throw error;
  }
  await discard();
  return true;
}

export interface Scan<Item> {
  /** The name under which the checkpoint keeps the scan's position. */
  name: string;
  /** The items lie in this many parts. */
  parts: number;
  /** A part's pages, from behind the one that ended at `after`. */
  pages(part: number, after: string | undefined): AsyncIterable<Page<Item>>;
  /** Up to eight calls are under way at once, and all have ended before a pause. */
  visit(items: Item[]): unknown;
  /** Called before a pause, and at the end. */
  flush?(): Promise<void>;
}

/** Shows each item to `visit` once, over as many turns as that takes. */
export async function scanInTurns<Item>(
  checkpoint: Checkpoint,
  { name, parts, pages, visit, flush }: Scan<Item>,
): Promise<void> {
  const all = Array.from({ length: parts }, (_, part) => part);
  const { left, after } = checkpoint.state(name, { left: new Set(all), after: new Map<number, string>() });
  let isStopping = false;
  const scan = async (part: number): Promise<void> => {
    if (isStopping) return;
    for await (const { items, end } of pages(part, after.get(part))) {
      await visit(items);
      after.set(part, end);
      isStopping ||= checkpoint.isDue();
      if (isStopping) return;
    }
    left.delete(part);
  };
  await pMap([...left], scan, { concurrency: 8 });
  await flush?.();
  if (left.size > 0) checkpoint.pause();
}
