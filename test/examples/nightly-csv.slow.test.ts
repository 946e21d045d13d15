import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { example } from './example.js';

test('writes every product once, and on later nights only what changed or went', async () => {
  let lines = ['A-1;Chair;49,00', 'A-2;"Desk; oak";240,00', 'A-3;Lamp;19,90'];
  const report = () => ['\ufeffProducts;;', 'SKU;Name;Price', ...lines, `Total;${lines.length};`, ''].join('\r\n');
  const { run, rows, changes } = await example(
    'nightly-csv',
    ({ headers }, response) => response.writeHead(headers.authorization ? 200 : 401).end(gzipSync(report())),
    { '${env:ERP_TOKEN}': 'a-token-for-tests' },
  );
  expect(await run()).toMatchObject({ status: 'complete', inserts: 3 });
  expect((await rows())[1]).toMatchObject({ SKU: 'A-2', Name: 'Desk; oak', Price: '240,00' });

  lines = ['A-1;Chair;45,00', 'A-2;"Desk; oak";240,00'];
  await run();
  expect((await changes()).slice(3)).toEqual(['update A-1', 'delete A-3']);
});
