import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exportRows } from '../../../shared/deliver/export/export-rows.js';
import { createProject } from '../../support/project.js';
import { commit, keyed } from '../../support/sealed.js';
import { embeddedStore, scratchFolder } from '../../support/stores.js';
import { memoryStore } from '../../support/upkeep.js';

test.each(['csv', 'parquet', 'sqlite'] as const)('a %s export that fails leaves the old file alone', async (format) => {
  const [store, folder] = [memoryStore(), scratchFolder()];
  await commit(store, keyed('{}', '{}', '{}', '{}'));
  const out = join(folder, 'out');
  writeFileSync(out, 'old');
  // Two shards are read twice, so the last read fails with rows already written.
  let reads = 0;
  const get = (path: string) => (++reads < 4 ? store.blobs.get(path) : Promise.reject(new Error('cut off')));
  await expect(exportRows({ ...store, blobs: { ...store.blobs, get } }, 's', { format, out })).rejects.toThrow(
    'cut off',
  );
  expect([readdirSync(folder), readFileSync(out, 'utf8')]).toEqual([['out'], 'old']);
});

test('a link is written through, and the file keeps its permissions', async () => {
  const [file, out] = ['file', 'link'].map((name) => join(scratchFolder(), name));
  writeFileSync(file, 'old', { mode: 0o600 });
  symlinkSync(file, out);
  await exportRows(undefined, 's', { format: 'csv', out });
  expect([lstatSync(out).isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
  expect(readFileSync(file, 'utf8')).toMatch(/^_weir_key,.*\r\n$/);
});

test.each([
  ['.', 'it is a folder'],
  ['absent/out', 'there is no folder'],
  ['open.db', 'open.db-wal is there'],
])('%s is refused', async (name, message) => {
  const folder = scratchFolder();
  for (const each of ['open.db', 'open.db-wal']) writeFileSync(join(folder, each), 'old');
  await expect(exportRows(undefined, 's', { format: 'sqlite', out: join(folder, name) })).rejects.toThrow(message);
});

test("the command takes the format from the file's name, and will not write over the store", async () => {
  const project = createProject({ sources: { s: { type: 'site' } } });
  const store = embeddedStore(join(project.dir, '.weir'));
  await commit(store, keyed('{"v":1}', '{"v":2}'));
  await commit(store, [[1, null]]);
  const [written, latest, nameless, own] = await Promise.all([
    project.json('export', 's', '--latest', '--out', 'out.parquet'),
    project.json('cat', 's', '--latest'),
    project.exits(2, 'export', 's', '--out', 'out'),
    project.exits(2, 'export', 's', '--out', '.weir/weir.db'),
  ]);
  expect([written, latest]).toMatchObject([[{ format: 'parquet', rows: 1 }], [{ v: 2 }]]);
  expect(readFileSync(join(project.dir, 'out.parquet'), 'latin1')).toMatch(/^PAR1.*PAR1$/s);
  expect(nameless.stderr).toContain('Add --format');
  expect(own.stderr).toContain("Weir's own files");
});
