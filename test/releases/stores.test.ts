// Every release's store must open, read the same and run on. If this fails, mend the code and never the store.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { VERSION } from '../../shared/base/version.js';
import { createProject } from '../support/project.js';
import { ORIGIN, startOrigin } from './origin.mjs';

const STORES = fileURLToPath(new URL('stores', import.meta.url));
const SHIFT_CLOCK = fileURLToPath(new URL('shift-clock.cjs', import.meta.url));
const DAY_MS = 86_400_000;

describe.each(readdirSync(STORES))('the store of %s', (version) => {
  const readJson = (name: string) => JSON.parse(readFileSync(join(STORES, version, name), 'utf8'));
  const { writtenAt, readings } = readJson('readings.json');

  /** Some state expires, so the commands' clock is set from the day on which the store was written. */
  function openCopy(daysLater: number) {
    const shift = Date.parse(writtenAt) + daysLater * DAY_MS - Date.now();
    const env = { NODE_OPTIONS: `--require ${JSON.stringify(SHIFT_CLOCK)}`, SHIFT_CLOCK_MS: String(shift) };
    const project = createProject(readJson('weir.config.json'), env);
    cpSync(join(STORES, version, 'store'), join(project.dir, '.weir'), { recursive: true });
    /** In `seq` order, and with each key short of its folder. */
    const changes = (source: string) =>
      project
        .rows(source)
        .sort((a, b) => a._weir.seq - b._weir.seq)
        .map(({ _weir }) => `${_weir.op} ${_weir.key.replace(/.*\//, '')}`);
    return { ...project, changes };
  }

  test('reads as it did', async () => {
    const { json } = openCopy(0);
    for (const [command, said] of Object.entries<object[]>(readings))
      expect(await json(...command.split(' ')), command).toMatchObject(said);
  });

  test('runs on from where it was', async () => {
    const origin = await startOrigin(3);
    onTestFinished(origin.close);
    const { json, ok, changes } = openCopy(1);
    const shopBefore = changes('shop');
    const asked = (path: string) => origin.log.filter((line: string) => line.includes(path));

    const resumed = await json('run');
    expect(resumed.map(({ source, id }) => `${source} ${id}`)).toEqual(
      expect.arrayContaining(['orders killed', 'tags unsealed']),
    );
    // The killed walk goes on after the pages that it had staged, and the commit is finished with no request.
    expect(asked('/orders')[0]).toContain('after=6');
    expect([asked('/tags'), changes('tags')]).toEqual([[], ['insert x', 'insert y']]);
    expect(changes('notes').sort()).toEqual(['insert down', 'insert forbidden', 'insert sound']);
    // Another release's pages are read once more, since this one may read them differently. The erasure of `a` holds.
    expect(asked('/shop/b')).toEqual([`${version === VERSION ? 304 : 200} /shop/b`]);
    expect(changes('shop').slice(shopBefore.length).sort()).toEqual(['delete d', 'insert f', 'update e']);

    // Fingerprints hold: of all that comes again, only what has changed is written.
    await ok('run', 'orders', 'tags', '--full');
    expect(changes('orders')).toEqual([...[1, 2, 3, 4, 5, 6, 7, 8, 9].map((id) => `insert ${id}`), 'update 1']);
    expect(changes('tags')).toHaveLength(2);
    await ok('verify');
  });

  test('replays its archive', async () => {
    const { ok, rows, configure } = openCopy(1);
    const config = readJson('weir.config.json');
    config.sources.shop.extract[0].fields.letter = 'p';
    configure(config);
    await ok('replay', 'shop');
    expect(rows('shop').filter(({ letter }) => letter === 'b')).toMatchObject([
      { title: 'Bellows, größer', _weir: { op: 'update', key: `${ORIGIN}/shop/b` } },
    ]);
    await ok('verify');
  });

  test('runs on years later, when all that can expire has', async () => {
    const origin = await startOrigin(3);
    onTestFinished(origin.close);
    const { ok, changes } = openCopy(1000);
    const shopBefore = changes('shop');
    await ok('run');
    expect(changes('shop').slice(shopBefore.length).sort()).toEqual(['delete d', 'insert f', 'update e']);
    expect(['notes', 'orders', 'tags'].map((source) => changes(source).length)).toEqual([3, 9, 2]);
  });
});
