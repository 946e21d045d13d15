// Writes the tasks that a walk opens with. A child source may have millions, so this goes on from a checkpoint.

import { crc32 } from 'node:zlib';
import { batchesOf, firstOf } from '../../base/collections.js';
import { Failure } from '../../base/failures.js';
import { onePart, type Regroup } from '../../base/parts.js';
import { readMarks } from '../../output/fence.js';
import { readRows } from '../../output/read-rows.js';
import type { OpenInputs, TaskSpec, Walk } from '../../sources/source.js';
import { CheckpointLost } from '../../store/checkpoint.js';
import { grouping, visitParts } from '../../store/grouping.js';
import type { RunPorts } from '../context/ports.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { admit } from '../frontier/admit.js';
import { addProgress, sizeFrom } from '../state/progress.js';
import type { Turn } from './turn.js';

type Tasks = Iterable<TaskSpec> | AsyncIterable<TaskSpec>;

/** Bounds that cannot be read show with any parent, so `openingProblem` looks at only this many. */
const SAMPLE_ROWS = 1_000;

/** Why the source cannot open this walk, such as bounds that it cannot read. Asked before the walk replaces the last. */
export async function openingProblem(ports: RunPorts, runtime: SourceRuntime, walk: Walk): Promise<string | undefined> {
  async function* rowsOf(parent: string, afterSeq: number): ReturnType<OpenInputs['rowsOf']> {
    yield* await firstOf(readRows(ports, parent, { afterSeq }), SAMPLE_ROWS);
  }
  try {
    for await (const _first of runtime.source.open(walk, { rowsOf })) break;
    return undefined;
  } catch (error) {
    if (error instanceof Failure) return ports.config.redactor.text(error.message);
    throw error;
  }
}

/** Writes the tasks of one part, less the first ones, which earlier turns have written. */
async function admitPart(ports: RunPorts, turn: Turn, tasks: Tasks): Promise<void> {
  const { runtime, run, checkpoint } = turn;
  const written = checkpoint.state('tasks of this part', { count: 0, checksum: 0 });
  const checksumWith = (checksum: number, { identity }: TaskSpec): number => crc32(identity, checksum);

  async function* unwritten(): AsyncIterable<TaskSpec> {
    let [toSkip, checksum] = [written.count, 0];
    for await (const task of tasks) {
      if (toSkip === 0) {
        yield task;
        continue;
      }
      checksum = checksumWith(checksum, task);
      // After a change of the config, these may be other tasks than those that were written.
      if (--toSkip === 0 && checksum !== written.checksum) throw new CheckpointLost();
    }
    if (toSkip > 0) throw new CheckpointLost();
  }

  for await (const specs of batchesOf(unwritten(), ports.tuning.stepBatch)) {
    const { opened } = await admit(ports, turn, specs);
    await addProgress(ports, runtime.name, run.number, { opened, size: sizeFrom(specs, turn) });
    written.count += specs.length;
    written.checksum = specs.reduce(checksumWith, written.checksum);
    checkpoint.pauseIfDue();
  }
  Object.assign(written, { count: 0, checksum: 0 });
}

export async function openWalk(ports: RunPorts, turn: Turn): Promise<void> {
  const { runtime, walk, checkpoint } = turn;
  const { source } = runtime;
  const inputs: OpenInputs = {
    async *rowsOf(parent, afterSeq) {
      // With the marks of the first turn, a reset of the parent between two turns is noticed too.
      const since = await checkpoint.once(`marks of ${parent}`, () => readMarks(ports, parent));
      yield* readRows(ports, parent, { afterSeq, since });
    },
  };
  const regroup: Regroup = async (name, parts, keyOf) => {
    const groups = grouping(ports, checkpoint, { name, keyOf, bufferChars: ports.tuning.groupingChars });
    await visitParts(checkpoint, `reading ${name}`, parts, groups.add);
    return groups.parts;
  };
  const parts = (await source.openInParts?.(walk, inputs, regroup)) ?? onePart(() => source.open(walk, inputs));
  await visitParts<Tasks>(checkpoint, 'opening tasks', parts, (tasks) => admitPart(ports, turn, tasks));
}
