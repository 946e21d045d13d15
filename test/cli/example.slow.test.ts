import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { createProject } from '../support/project.js';

test('the bundled example crawls its shop, and then writes only what changed', async () => {
  const project = createProject();
  const { stdout } = await promisify(execFile)(process.execPath, [
    'examples/shop/demo.mjs',
    '--dir',
    join(project.dir, '.weir'),
  ]);
  const rows = project.rows('products');
  expect(rows.find((row) => row.sku === 'T7')).toMatchObject({
    title: 'Aged Pu-erh',
    price: 1250,
    tags: ['dark', 'China'],
  });
  expect(
    rows
      .slice(7)
      .map(({ _weir }) => `${_weir.op} ${_weir.key}`)
      .sort(),
  ).toEqual(['delete T4', 'insert T8', 'update T1']);
  expect(stdout).toContain('Genmaicha');
});
