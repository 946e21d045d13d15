import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../support/stores.js';
import { destinationContract, loading, order } from './contract.js';

const fileNamed = (name: string) => ({ type: 'duckdb' as const, path: join(scratchFolder(), 'new', name) });

destinationContract(async () => fileNamed('shop.duckdb'));

test("a file may have its schema's name", async () => {
  const { loads, sql } = loading(fileNamed('raw.duckdb'));
  await loads(order(1));
  expect(await sql('SELECT id FROM raw.raw.s')).toEqual([['1']]);
});
