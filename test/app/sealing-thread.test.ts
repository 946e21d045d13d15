// The thread runs compiled code, so these tests take the sealer from the build.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readLines } from '../../shared/output/read-rows.js';
import { weirOf } from '../../shared/output/shard-file.js';
import { keyed, stageChanges } from '../support/sealed.js';
import { collect, embeddedStore, scratchFolder } from '../support/stores.js';

const { threadedSealer } = await import(new URL('../../dist/shared/app/runs/threaded-sealer.js', import.meta.url).href);

const AT_ONCE = { spentMs: 0, shareOfTime: 0 };
const NEVER = { spentMs: 0.001, shareOfTime: 2 };
const options = { rows: 3, by: { kind: 'fetch', every: 'day' }, compression: 'gzip', maxAge: 300_000 };

async function sealFour({ worth, threadDir }: { worth: object; threadDir?: string }) {
  const dir = scratchFolder();
  const store = embeddedStore(dir);
  await stageChanges(store, keyed('{"a":"é"}', '{"a":2}', '{"a":3}', '{"a":4}'));
  const said: string[] = [];
  const sealer = threadedSealer(store, threadDir ?? dir, (_level, message) => said.push(message), worth);
  const sealAll = async () => {
    while (await sealer.seal({ source: 's', run: 'r', options, flush: true }));
  };
  await Promise.all([sealAll(), sealAll()]);
  await sealer.close();
  const lines = (await collect(readLines(store, 's'))).flat();
  expect(lines.map((line) => [weirOf(line).seq, JSON.parse(line).a])).toEqual([
    [1, 'é'],
    [2, 2],
    [3, 3],
    [4, 4],
  ]);
  return { said, workers: await collect(store.blobs.list('workers/')) };
}

test('the thread seals each row once, and leaves no lock behind', async () => {
  const { said, workers } = await sealFour({ worth: AT_ONCE });
  expect(said).toEqual(['sealing moves to a second thread']);
  // The one that is left is the test's own.
  expect(workers).toHaveLength(1);
});

test('no thread is started for a small share of the work', async () => {
  expect((await sealFour({ worth: NEVER })).said).toEqual([]);
});

test('the main thread seals if the other fails', async () => {
  const notAFolder = join(scratchFolder(), 'file');
  writeFileSync(notAFolder, '');
  const { said } = await sealFour({ worth: AT_ONCE, threadDir: notAFolder });
  expect(said).toContain('sealing goes back to the main thread');
});
