import { expect, test } from 'vitest';
import { testBench } from '../../support/engine.js';
import { serve } from '../../support/origin.js';

async function refusedOnce(code: string, responses: object[]) {
  const origin = await serve((_request, response) =>
    origin.hits.length === 1
      ? response.writeHead(429, { 'retry-after': '0' }).end(JSON.stringify({ error: { code } }))
      : response.end('[{"id":1}]'),
  );
  return testBench({ type: 'api', request: { url: origin.url }, rate: 'unlimited', responses });
}

const NO_CREDIT = { status: 429, path: 'error.code', equals: 'no_credit', means: 'error' };

test('a rule that names 429 decides what it means', async () => {
  const bench = await refusedOnce('no_credit', [NO_CREDIT]);
  expect(await bench.run()).toMatchObject({ status: 'partial', requests: 1 });
  expect(await bench.failed()).toMatchObject([{ error: expect.stringContaining('no_credit') }]);
});

test('any other 429 is waited out, even if a rule for errors in general fits it', async () => {
  const bench = await refusedOnce('slow_down', [NO_CREDIT, { path: 'error', means: 'error' }]);
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 1, errors: 0 });
});
