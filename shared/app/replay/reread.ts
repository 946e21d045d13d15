// Reads an archived response by today's rules, as the fetcher would have.

import { Failure } from '../../base/failures.js';
import type { Redactor } from '../../base/options/source-options.js';
import { mapStrings } from '../../base/tree.js';
import type { SourceRuntime } from '../../engine/context/source-runtime.js';
import { replayFiles } from '../../engine/fetch/files/task-files.js';
import { oneForEachKey } from '../../engine/fetch/shared-keys.js';
import { runStep } from '../../engine/fetch/step.js';
import type { Head } from '../../engine/state/head.js';
import type { Task } from '../../engine/state/task.js';
import type { BatchFacts, Capture } from '../../output/archive/objects.js';
import { archivedResponses } from '../../output/archive/playback.js';
import type { RecordEntry } from '../../output/staging.js';
import { responseOf, versionOf } from '../../output/versions.js';
import type { TaskSpec, Walk } from '../../sources/source.js';
import { taskKey } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';

export interface Replay {
  store: Store;
  runtime: SourceRuntime;
  redactor: Redactor;
  head: Head;
  /** Counts the source's replays. Each gives a response's records a newer version, still older than a later response's. */
  number: number;
  id: string;
}

/** The name of a capture's response, as `responseOf` gives it for the versions of its records. */
export function nameOf({ walk }: BatchFacts, { facts: { at, claim } }: Capture): string {
  return responseOf(versionOf({ walk: walk.number, at, claim })(0)).response;
}

/** Throws whatever would fail the task. */
export async function reread(
  { store, runtime, redactor, number, id }: Replay,
  batch: BatchFacts,
  capture: Capture,
): Promise<{ entries: RecordEntry[]; tasks: TaskSpec[] }> {
  const { facts } = capture;
  const responses = archivedResponses(capture, redactor);
  if (responses === undefined) return { entries: [], tasks: [] };
  const [spec, walk] = mapStrings([{ ...facts.spec, identity: facts.task }, batch.walk], redactor.reveal) as [
    TaskSpec,
    Walk,
  ];
  // A response that gave nothing at the time may have been a wall, which only its task's last reading shows.
  const isUnproven = facts.keys === undefined && runtime.source.traits.lasting;
  const [row] = isUnproven ? await store.table.read<Task>([taskKey(runtime.name, facts.task)]) : [];
  // An archived body is no larger than `maxBodySize`, so its pieces can be held.
  const pieces: RecordEntry[][] = [];
  const onPiece = (piece: RecordEntry[]): void => void pieces.push(piece);
  const { reading, finish } = await runStep(
    {
      runtime,
      redactor,
      store,
      walk,
      runId: id,
      task: spec,
      claim: facts.claim,
      replay: number,
      last: row?.value.last,
      onPiece,
    },
    { ...responses, at: facts.at, files: replayFiles({ store, source: runtime.name, run: id }, responses.fetch) },
  );
  const suspected = row?.value.suspicion?.replacement;
  if (suspected && reading.replacement)
    throw new Failure('empty', `Its text was held back as a possible wall: ${JSON.stringify(suspected.excerpt)}.`);
  const { entries } = await finish();
  const all = pieces.length === 0 ? entries : oneForEachKey(runtime, [...pieces, entries].flat()).entries;
  return { entries: all, tasks: reading.tasks };
}
