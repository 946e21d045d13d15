import { expect, test } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { resetSource } from '../../../shared/app/control/reset.js';
import { readHead } from '../../../shared/engine/state/head.js';
import { changeRow } from '../../../shared/store/change-row.js';
import { taskKey } from '../../../shared/store/layout.js';
import { faultsOf, listBench, numbered } from '../../support/upkeep.js';

const deny = () => Promise.reject(new Error('denied'));
const letter = (error: string) => ({ body: JSON.stringify({ type: 'dead', source: 's', task: 't', error }) });

test.each([
  ['deadLetters', 'receive'],
  ['deadLetters', 'remove'],
  ['blobs', 'remove'],
  ['table', 'remove'],
] as const)('a reset that is denied %s.%s leaves the source as it was', async (port, call) => {
  const bench = await listBench(numbered(3));
  await bench.run();
  const { store } = bench;
  await store.deadLetters.send([letter('no')]);
  const head = await readHead(store, 's');
  await expect(resetSource({ ...store, [port]: { ...store[port], [call]: deny } }, 's')).rejects.toThrow('denied');
  expect(await readHead(store, 's')).toEqual(head);
  expect([(await bench.rows()).length, await faultsOf(store)]).toEqual([3, []]);
});

test('an erase that was denied the dead letters removes them when it is run again', async () => {
  const bench = await listBench(numbered(3));
  await bench.run();
  const { store, origin } = bench;
  const error = 'It said {"id":2}';
  await changeRow(store, taskKey('s', 't'), () => ({ state: 'failed', url: origin.url, error }));
  await store.deadLetters.send([letter(error)]);
  const denied = { ...store, deadLetters: { ...store.deadLetters, receive: deny } };
  await expect(eraseKeys(denied, 's', ['2'])).rejects.toThrow('denied');
  await eraseKeys(store, 's', ['2']);
  expect(await store.deadLetters.receive({ max: 10, hideForMs: 0 })).toEqual([]);
});
