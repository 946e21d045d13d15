// Reads an archived response by today's rules, as the fetcher would have.

import { Failure } from '../../base/failures.js';
import type { Redactor } from '../../base/options/source-options.js';
import { mapStrings } from '../../base/tree.js';
import type { SourceRuntime } from '../../engine/context/source-runtime.js';
import { ownerOf, recordEntries } from '../../engine/fetch/entries.js';
import { oneForEachKey } from '../../engine/fetch/shared-keys.js';
import type { Head } from '../../engine/state/head.js';
import type { Task } from '../../engine/state/task.js';
import type { BatchFacts, Capture } from '../../output/archive/objects.js';
import { responseIn } from '../../output/archive/responses.js';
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
  /** Counts the source's replays. A response's records are newer in each, and never newer than a later response's. */
  number: number;
  id: string;
}

/** As `responseOf` names it. */
export function nameOf({ walk }: BatchFacts, { facts: { at, claim } }: Capture): string {
  return responseOf(versionOf({ walk: walk.number, at, claim })(0)).response;
}

/** Throws whatever would fail the task. */
export async function reread(
  { store, runtime, redactor, number, id }: Replay,
  batch: BatchFacts,
  { facts, responses }: Capture,
): Promise<RecordEntry[]> {
  const last = responses.at(-1);
  if (last === undefined) return [];
  const stored = responseIn(last);
  const response = { ...stored, url: redactor.reveal(stored.url) };
  const [spec, walk] = mapStrings([{ ...facts.spec, identity: facts.task }, batch.walk], redactor.reveal) as [
    TaskSpec,
    Walk,
  ];
  // A response that gave nothing at the time may have been a wall, which only its task's last reading shows.
  const isUnproven = facts.keys === undefined && runtime.source.traits.lasting;
  const [row] = isUnproven ? await store.table.read<Task>([taskKey(runtime.name, facts.task)]) : [];
  const reading = await runtime.source.read(spec, response, walk, row?.value.last);
  const suspected = row?.value.suspicion?.replacement;
  if (suspected && reading.replacement)
    throw new Failure('empty', `Its text was held back as a possible wall: ${JSON.stringify(suspected.excerpt)}.`);
  const { task, claim, at } = facts;
  // No cursor has missed what only new rules bring out.
  const records = reading.records.map(({ value, key }) => ({ value, key }));
  const from = { task, claim, at, url: response.url, body: response.body, owner: ownerOf(reading), replay: number };
  return oneForEachKey(runtime, await recordEntries({ runtime, run: { id }, walk }, redactor, records, from)).entries;
}
