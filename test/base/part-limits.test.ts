// A response of very many small parts is refused by name, at its first try.
import { expect, test } from 'vitest';
import { listFailed } from '../../shared/app/control/failed-tasks.js';
import { partLimit } from '../../shared/base/part-limits.js';
import { parseJson } from '../../shared/base/records/json.js';
import { checkMarkup } from '../../shared/formats/feed/count-markup.js';
import { testBench } from '../support/engine.js';
import { reply, serve } from '../support/origin.js';
import { collect } from '../support/stores.js';

const api = (url: string) => ({ type: 'api', request: { url } });
const feed = (url: string) => ({ type: 'feed', url });
const zeros = (count: number) => `[${'0,'.repeat(count - 1)}0]`;

test.each([
  ['900,000 JSON values', api, () => `[{"a":${zeros(900_000)}}]`],
  ['900,000 JSON values', feed, () => `{"items":${zeros(900_000)}}`],
  ['100,000 records', api, () => zeros(100_001)],
  ['500,000 XML tags and attributes', feed, () => `<rss><channel><item x=">"${' a'.repeat(500_000)}>`],
])('a response with over %s fails (%#)', async (limit, sourceAt, body) => {
  const origin = await serve(reply(body()));
  const bench = testBench({ ...sourceAt(origin.url), robots: false });
  expect(await bench.run()).toMatchObject({ status: 'partial', failures: 1, rows: 0, requests: 1 });
  expect(await collect(listFailed(bench.store, 's'))).toMatchObject([
    { error: expect.stringContaining(`limit of ${limit}`) },
  ]);
});

test('a list of 50,000 records with 12 fields is within the limit', () => {
  const record = Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`f${at}`, at]));
  expect(parseJson(JSON.stringify(Array(50_000).fill(record)), partLimit('JSON values'))).toHaveLength(50_000);
});

test('text is not counted', () => {
  const three = { most: 3, exceeded: () => new Error('over') };
  expect(parseJson('["a,[{,", 1, 2]', three)).toHaveLength(3);
  expect(() => parseJson('[0, 1, 2, 3]', three)).toThrow('over');
  expect(() => checkMarkup('<a><![CDATA[<b c d><b><b>]]></a>', three)).not.toThrow();
  expect(() => checkMarkup('<a b c></a>', three)).toThrow('over');
});

test('the limits rise with maxBodySize, and never fall', () => {
  expect([1, 32, 64].map((mb) => partLimit('records', mb * 2 ** 20).most)).toEqual([100_000, 100_000, 200_000]);
});
