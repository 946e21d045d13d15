import { expect, test } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { testBench } from '../../support/engine.js';
import { serve } from '../../support/origin.js';
import { replay } from '../../support/upkeep.js';

const SHOP = '${env:SHOP}';

test('a record that is stored under a masked key keeps that key, and an erased one stays out', async () => {
  // The first answer has the mask itself, which gives the rows that 0.1.0 wrote for the real value.
  let ids = [`${SHOP}/1`, `${SHOP}/2`];
  const origin = await serve((_request, response) => response.end(JSON.stringify(ids.map((id) => ({ id })))));
  const source = { type: 'api', request: { url: `${origin.url}/${SHOP}` }, rate: 'unlimited', archive: true };
  const secrets = { [SHOP]: 'north-shop' };
  const bench = testBench(source, { secrets });
  await bench.run();
  await eraseKeys(bench.store, 's', [`${SHOP}/2`]);

  ids = ['north-shop/1', 'north-shop/3'];
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  const changes = [`insert ${SHOP}/1`, `update ${SHOP}/1`, 'insert north-shop/3'];
  expect(await bench.changes()).toEqual(changes);
  expect((await bench.rows()).map(({ id }) => id)).toEqual([`${SHOP}/1`, ...ids]);
  expect(await replay(bench, { secrets })).toMatchObject({ rows: 0 });

  ids.push('north-shop/2');
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
});
