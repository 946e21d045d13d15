// One turn at a run's seeding, closing or finishing, and the ways in which those steps go over all tasks or keys.
// `store/checkpoint.ts` explains how a step goes on in its next turn.

import { sortable } from '../../base/digest.js';
import { StagingLost } from '../../output/receipts.js';
import { type Checkpoint, type LongStep, type Scan, scanInTurns } from '../../store/checkpoint.js';
import { checkpointKey, folder, spreadPartitions } from '../../store/layout.js';
import type { Page, StoredKey } from '../../store/ports/keys.js';
import type { Store } from '../../store/ports/store.js';
import type { StoredRow } from '../../store/ports/table.js';
import type { Job } from '../context/job.js';
import type { Run, StartedPhase } from '../state/head.js';
import type { Task } from '../state/task.js';

export type Turn<P extends StartedPhase = StartedPhase> = Job<P> & { checkpoint: Checkpoint; signal: AbortSignal };

/** A checkpoint holds for one phase of one run, so each change of phase begins with none. */
export function longStepOf(source: string, run: Run, end: Pick<LongStep, 'signal' | 'turnMs'>): LongStep {
  return {
    key: checkpointKey(source),
    folder: folder(source, 'checkpoints'),
    id: [sortable(run.number, 12), sortable(run.step, 12), run.startedAt].join('-'),
    ...end,
    // The entries that were lost have to be staged again.
    mustRestart: (error) => error instanceof StagingLost,
  };
}

export function scanTasks(
  { table }: Pick<Store, 'table'>,
  { runtime, checkpoint }: Turn,
  name: string,
  visit: Scan<StoredRow<Task>>['visit'],
): Promise<void> {
  const partitions = spreadPartitions(runtime.name, 'tasks');
  async function* pages(part: number, after: string | undefined): AsyncIterable<Page<StoredRow<Task>>> {
    for await (const items of table.scan<Task>(partitions[part] as string, { after }))
      yield { items, end: (items.at(-1) as StoredRow).sk };
  }
  return scanInTurns(checkpoint, { name, parts: partitions.length, pages, visit });
}

export function scanKeyStates(
  { keys }: Pick<Store, 'keys'>,
  { runtime, checkpoint }: Turn,
  scan: Omit<Scan<StoredKey>, 'parts' | 'pages'>,
): Promise<void> {
  const pages: Scan<StoredKey>['pages'] = (part, after) => keys.scan(runtime.name, part, after);
  return scanInTurns(checkpoint, { ...scan, parts: keys.parts, pages });
}

/** The paths of the files under `rivals/` that no earlier turn has dealt with. It may pause after each. */
export async function* rivalFiles(
  { blobs }: Pick<Store, 'blobs'>,
  { runtime, checkpoint }: Turn,
  name: string,
): AsyncIterable<string> {
  const position = checkpoint.state(name, { after: '' });
  for await (const { path } of blobs.list(folder(runtime.name, 'rivals'))) {
    if (path <= position.after) continue;
    yield path;
    position.after = path;
    checkpoint.pauseIfDue();
  }
}
