import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  emptiedOf,
  type FillEvidence,
  type FillHistory,
  nextFill,
} from '../../../../shared/engine/state/vitals/fill-history.js';
import { fillCounter, MAX_FIELDS, sumFill } from '../../../../shared/engine/state/vitals/fill-tally.js';

const times = (count: number, record: object) => Array(count).fill(record);

function tallyOf(records: object[]) {
  const counter = fillCounter();
  for (const record of records) counter.note(record as never, 0, 1);
  return counter.tally();
}

/** Each call is one run, and gives the fields that then stand emptied. */
function runs(usual: Partial<FillEvidence> = {}) {
  let history: FillHistory | undefined;
  return (records: object[], evidence: Partial<FillEvidence> = {}) => {
    const number = (history?.run ?? 0) + 1;
    const base = { rules: 'a', declared: true, liveKeys: 100, unchanged: 0, ...usual, ...evidence };
    history = nextFill(history, { ...base, run: { number, id: `run${number}` }, tally: tallyOf(records) });
    return emptiedOf(history.fields).map(({ field }) => field);
  };
}

const [GOOD, BAD] = [
  { title: 't', price: 1 },
  { title: 't', price: null },
];

describe('a tally', () => {
  test('counts null, empty text and an empty list as unfilled, but not 0 or false', () => {
    expect(tallyOf([{ a: null, b: '', c: [], d: 0, e: false, f: { g: null } }])?.fields).toEqual([
      ['a', 1, 0],
      ['b', 1, 0],
      ['c', 1, 0],
      ['d', 1, 1],
      ['e', 1, 1],
      ['f', 1, 1],
      ['f.g', 1, 0],
    ]);
  });

  test('samples a long response evenly', () => {
    const counter = fillCounter();
    for (let at = 0; at < 1000; at++) counter.note({ late: at < 500 ? null : 1 }, at, 1000);
    expect(counter.tally()).toMatchObject({ records: 50, fields: [['late', 50, 25]] });
  });

  test('is bounded where field names are data, and keeps the fields beside them', () => {
    const byId = Object.fromEntries(Array.from({ length: 500 }, (_, id) => [id, 1]));
    const tally = tallyOf([{ byId, title: 't' }]);
    expect(tally).toMatchObject({ truncated: true, fields: expect.arrayContaining([['title', 1, 1]]) });
    expect(tally?.fields).toHaveLength(MAX_FIELDS);
  });

  test('comes to the same however the records fall into batches', () => {
    const record = fc.dictionary(fc.constantFrom('a', 'b', '__proto__'), fc.constantFrom(null, 1));
    const property = fc.property(fc.array(fc.array(record)), (batches) => {
      expect(sumFill(...batches.map(tallyOf))).toEqual(tallyOf(batches.flat()));
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('a field', () => {
  test('stays emptied run after run, until it is filled again', () => {
    const run = runs();
    expect(run(times(100, GOOD))).toEqual([]);
    for (let again = 0; again < 50; again++) expect(run(times(100, BAD))).toEqual(['price']);
    expect(run([])).toEqual(['price']);
    expect(run(times(3, GOOD), { unchanged: 97 })).toEqual(['price']);
    expect(run(times(100, GOOD))).toEqual([]);
    expect(run(times(100, BAD))).toEqual(['price']);
  });

  test('that was often null may turn wholly null', () => {
    const run = runs();
    run([...times(70, GOOD), ...times(30, BAD)]);
    expect(run(times(100, BAD))).toEqual([]);
  });

  test('is caught when a redesign comes in steps', () => {
    const run = runs();
    const found = [0, 15, 30, 45, 60].map((bad) => run([...times(100 - bad, GOOD), ...times(bad, BAD)]));
    expect(found).toEqual([[], [], [], [], ['price']]);
  });

  test('is judged on small runs together', () => {
    const run = runs();
    run(times(100, GOOD));
    expect([4, 4, 4].map((count) => run(times(count, BAD)))).toEqual([[], [], ['price']]);
  });

  test('is not judged on the few pages that changed among many that did not', () => {
    const run = runs();
    run(times(100, GOOD));
    expect(run(times(15, BAD), { unchanged: 85 })).toEqual([]);
    expect(run(times(100, GOOD))).toEqual([]);
    expect(run(times(100, BAD), { unchanged: 50_000, liveKeys: 50_100 })).toEqual(['price']);
  });

  test('of a small source, or of a rule with few pages, is judged too', () => {
    const small = runs({ liveKeys: 3 });
    for (const _ of [1, 2]) small(times(3, GOOD));
    expect(small(times(3, BAD))).toEqual(['price']);

    const mixed = runs();
    for (const _ of [1, 2, 3]) mixed([...times(97, GOOD), ...times(3, { brand: 'b' })]);
    expect(mixed([...times(97, GOOD), ...times(3, { brand: null })])).toEqual(['brand']);
  });

  test("that is absent counts as null in an API's records, but not on another rule's pages", () => {
    const [api, site] = [runs({ declared: false }), runs()];
    for (const run of [api, site]) run(times(100, { id: 1, price: { amount: 1 } }));
    expect(api(times(100, { id: 1 }))).toEqual(['price']);
    expect(site(times(100, { id: 1 }))).toEqual([]);
  });

  test('is held to its past across an edit of the rules, unless the edit took it out', () => {
    const run = runs();
    run(times(100, GOOD));
    expect(run(times(100, BAD), { rules: 'b' })).toEqual(['price']);
    expect(run(times(100, BAD), { rules: 'c' })).toEqual(['price']);
    expect(run(times(100, { title: 't' }), { rules: 'd' })).toEqual([]);
  });
});
