import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeEntries, encodeEntries } from '../../shared/output/staging.js';

const text = fc.string({ unit: 'binary', maxLength: 4 });
const mostly = (usual: unknown, other: unknown) => fc.nat(11).map((n) => (n > 0 ? usual : other));
const record = fc.record({
  kind: fc.constant('record'),
  key: text,
  version: text,
  hash: text,
  json: text.map((value) => Buffer.from(JSON.stringify({ value }))),
  walk: mostly(1, 2),
  url: mostly('a', 'b'),
  run: mostly('a', 'b'),
  at: mostly(1, 2),
  folder: mostly('a', 'b'),
  owner: mostly('a', undefined),
  task: mostly(undefined, 'a'),
  takeover: mostly(undefined, true),
  late: mostly(true, undefined),
});
const seen = fc.record({ kind: fc.constant('seen'), key: text, walk: fc.nat() });

test('entries read back as they were, whichever facts they share with their neighbours', () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(record, record, seen)), (entries) => {
      expect(decodeEntries(encodeEntries(entries))).toEqual(entries);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('an object of several megabytes reads back whole, also after another has been written', () => {
  const model = fc.sample(record, { seed: 1, numRuns: 1 })[0];
  const entriesOf = (letter) =>
    [400_000, 900_000, 1_500_000, 10].map((size) => ({ ...model, json: Buffer.from(`"${letter.repeat(size)}"`) }));
  const textsOf = (entries) => entries.map(({ json }) => String(json));
  const [first, small] = [encodeEntries(entriesOf('a')), encodeEntries(entriesOf('b').slice(-1))];
  encodeEntries(entriesOf('c'));
  expect(textsOf(decodeEntries(first))).toEqual(textsOf(entriesOf('a')));
  expect(textsOf(decodeEntries(small))).toEqual(['"bbbbbbbbbb"']);
});
