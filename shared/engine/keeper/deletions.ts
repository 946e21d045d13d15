// A key is gone if a whole, full walk did not see it.
import { batchesOf } from '../../batches.js';
import { type KeyState, keyOf, scanKeys } from '../../output/key-state.js';
import { liveKeys, NO_TOTALS } from '../../output/shard-index.js';
import { stage } from '../../output/staging.js';
import { versionOf } from '../../output/versions.js';
import type { Engine } from '../engine.js';
import type { Job } from '../job.js';

/** Up to this many keys may go whatever their share. */
const ALWAYS_ALLOWED = 100;
const DELETE_BATCH = 10_000;

const isGone = (key: KeyState, { walk }: Job): boolean => key.hash !== null && key.seen < walk.first;

export async function countGone(engine: Engine, job: Job): Promise<number> {
  let gone = 0;
  for await (const rows of scanKeys(engine, job.runtime.name))
    gone += rows.filter(({ value }) => isGone(value, job)).length;
  return gone;
}

/** Why so many must not be deleted, if so. */
export function deletionGuard({ runtime, run }: Job, max: number, gone: number): string | undefined {
  // Counted when the run began: keys that it brought would dilute the share just when a source changes all its keys.
  const before = liveKeys(run.before ?? NO_TOTALS);
  if (run.request.allowDeletes || gone <= ALWAYS_ALLOWED || gone <= max * before) return undefined;
  return (
    `${gone} of ${before} keys are gone, which is more than deletes.max (${Number((max * 100).toFixed(4))}%), so none was deleted. ` +
    `If they really are, run \`weir run ${runtime.name} --allow-deletes\`.`
  );
}

export async function stageDeletions(engine: Engine, job: Job): Promise<void> {
  const { runtime, run, walk } = job;
  async function* goneKeys(): AsyncIterable<string> {
    for await (const rows of scanKeys(engine, runtime.name))
      yield* rows.filter(({ value }) => isGone(value, job)).map(keyOf);
  }
  const at = engine.clock.now();
  const version = versionOf({ walk: walk.number, at, claim: 'delete' })(0);
  const about = {
    kind: 'delete',
    walk: walk.first,
    version,
    run: run.id,
    at,
    folder: runtime.folderOf(undefined, at),
  } as const;
  for await (const keys of batchesOf(goneKeys(), DELETE_BATCH)) {
    await stage(
      engine,
      runtime.name,
      keys.map((key) => ({ ...about, key })),
    );
  }
}
