import { expect, test } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { stage } from '../../../shared/output/staging.js';
import { versionOf } from '../../../shared/output/versions.js';
import { killedAfter, listBench, numbered } from '../../support/upkeep.js';

test('a key whose `erase` was killed before its commit is not taken for deleted', async () => {
  const bench = await listBench(numbered(2), { deletes: true });
  await bench.run();
  expect(await killedAfter(bench.store, 2, (dying) => eraseKeys(dying, 's', ['1']))).toBe(true);
  await bench.run();
  expect(await bench.changes()).toEqual(['insert 1', 'insert 2']);
});

test('a batch that comes late under the old `key` is dropped, also where no --rekey was needed', async () => {
  const bench = await listBench([]);
  await bench.run();
  bench.source = { ...bench.source, key: 'note' };
  await bench.runWith(numbered(1));
  const version = versionOf({ walk: 1, at: 0, claim: 'frozen' })(0);
  const about = { walk: 1, version, url: '', run: 'r', at: 0, folder: 'dt=1970-01-01' };
  await stage(bench.store, 's', [{ kind: 'record', key: '1', hash: 'v1:a', json: Buffer.from('{"id":1}'), ...about }]);
  await bench.run();
  expect(await bench.changes()).toEqual(['insert note-1.']);
});
