import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fingerprinter } from '../../../shared/base/records/fingerprint.js';
import { keyReader } from '../../../shared/base/records/identify.js';
import { type JsonObject, parseJson, stringifyJson } from '../../../shared/base/records/json.js';
import { compilePath, withValueAt } from '../../../shared/base/records/path.js';
import { parseTime } from '../../../shared/base/records/time.js';

function identify(
  text: string,
  { key, ignore = [], isCsv }: { key?: string[]; ignore?: string[]; isCsv?: boolean } = {},
) {
  const value = parseJson(text) as JsonObject;
  return { key: keyReader(key, isCsv)({ value }), hash: fingerprinter(ignore)(value) };
}

describe('JSON', () => {
  test.each([
    '[9007199254740993,0.1234567890123456789,1.50,1e3,1E+400,-0,0.0000001,100000000000000000000000]',
    '{"__proto__":{"a":1},"constructor":1.0,"toJSON":"x"}',
    '{"__proto__":{"a":1}}',
    '{"__proto__":1.0,"a":{"__proto__":[2.0]}}',
    '{"n":{"isLosslessNumber":true,"value":"1"},"m":1.0}',
    '["\\\\",1.0,"\\"1.0\\\\\\"","\\ud800"]',
  ])('%s is written back as it came', (text) => {
    expect(stringifyJson(parseJson(text))).toBe(text);
  });

  test('every number keeps its digits, wherever it stands', () => {
    const number = fc.stringMatching(/^-?(0|[1-9]\d{0,22})(\.\d{1,20})?([eE][+-]?\d{1,3})?$/);
    const property = fc.property(number, fc.string(), (digits, key) => {
      const text = `[${JSON.stringify(key)},{"n":${digits}}]`;
      expect([stringifyJson(parseJson(text)), stringifyJson(parseJson(digits))]).toEqual([text, digits]);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test('a short fraction is exact only if a JavaScript number would change it', () => {
    const number = fc.stringMatching(/^-?(0|[1-9]\d{0,9})(\.0{0,8}\d{1,9})?$/);
    const property = fc.property(number, (digits) => {
      expect(typeof parseJson(digits)).toBe(String(Number(digits)) === digits ? 'number' : 'object');
    });
    fc.assert(property, { seed: 1, numRuns: 2000, examples: [['-0'], ['0.000001'], ['0.0000001'], ['-0.0']] });
  });

  test.each(['[01]', '[1.]', '[-]', '[1.0.0]', '{1.0:2}', '[1.0 2.0]', '[1.0', '[true1.0]', '"1.0'])(
    '%s is refused',
    (text) => {
      expect(() => parseJson(text)).toThrow(SyntaxError);
    },
  );

  test('so does each of thousands', () => {
    const text = `[${Array.from({ length: 3000 }, (_, n) => `${n}.0`)}]`;
    expect(stringifyJson(parseJson(text))).toBe(text);
  });

  test('the later of two equal keys stands', () => {
    expect(stringifyJson(parseJson('{"a":1,"a":2}'))).toBe('{"a":2}');
    expect(stringifyJson(parseJson('{"a":1.0,"a":null,"b":1.0,"b":2.0}'))).toBe('{"a":null,"b":2.0}');
  });

  test('nesting has a limit, which brackets in text do not count towards', () => {
    const nested = (depth: number) => `${'['.repeat(depth)}"${'['.repeat(300)}"${']'.repeat(depth)}`;
    expect(stringifyJson(parseJson(nested(256)))).toBe(nested(256));
    expect(() => parseJson(nested(257))).toThrow('limit of 256 levels');
    expect(() => identify(`{"id":1,"a":${nested(200)}}`)).toThrow('limit of 200 levels');
  });
});

describe('a path', () => {
  const value = parseJson('{"a":[{"b":1.50},{"b":2}],"@x.y":{"z":null},"my key":3}');

  test.each([
    ['a[0].b', '1.50'],
    ['a[-1].b', '2'],
    ['["@x.y"].z', 'null'],
    ['my key', '3'],
    ["$['a'][1]", '{"b":2}'],
    ['$.a[?@.b < 2].b', '[1.50]'],
    ['$.a..*', '[{"b":1.50},{"b":2},1.50,2]'],
    ['$.none[*]', undefined],
    ['a.length', undefined],
    ['constructor', undefined],
    ['a[0].b.value', undefined],
  ])('%s selects %s', (text, expected) => {
    const found = compilePath(text).select(value);
    expect(found === undefined ? found : stringifyJson(found)).toBe(expected);
  });

  test.each(['', '.a', 'a.', 'a..b', 'a[', 'a[*]', 'a.*', 'a[0]b', '$.a[?'])('%j is refused', (text) => {
    expect(() => compilePath(text)).toThrow(/is not (a path|valid JSONPath)/);
  });

  test('selects from a list of any length', () => {
    expect(compilePath('$.a[*]').select({ a: Array(150_000).fill(1) })).toHaveLength(150_000);
  });

  test('is set in a copy, even if it names the prototype', () => {
    const body = { a: { b: 1 } };
    expect(stringifyJson(withValueAt(body, ['a', '__proto__', 0], 2))).toBe('{"a":{"b":1,"__proto__":[2]}}');
    expect(body).toEqual({ a: { b: 1 } });
  });
});

describe('a fingerprint', () => {
  test('has a fixed format', () => {
    const digest = createHash('sha256').update('{"a":[1.50,"\\n\\"é",null],"id":1}').digest('hex');
    expect(identify('{"id":1,"a":[1.50,"\\n\\"é",null]}').hash).toBe(`v1:${digest.slice(0, 32)}`);
  });

  test('is equal exactly when two records differ in nothing but the order of keys', () => {
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(1, '1', null, '', 'a","b', true),
        fc.array(tie('value'), { maxLength: 2 }),
        fc.dictionary(fc.constantFrom('a', 'b', 'a":1,"b'), tie('value'), { noNullPrototype: true }),
      ),
    }));
    const ordered = (inner: unknown, sign: number) =>
      JSON.stringify({ id: 1, inner }, (_key, part) =>
        part?.constructor === Object
          ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -sign : sign)))
          : part,
      );
    const property = fc.property(value, value, (a, b) => {
      expect(identify(ordered(a, 1)).hash).toBe(identify(ordered(a, -1)).hash);
      expect(identify(ordered(a, 1)).hash === identify(ordered(b, -1)).hash).toBe(ordered(a, 1) === ordered(b, 1));
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test.each([
    [['views', 'meta.now'], '{"id":1,"views":5,"meta":{"now":1,"n":1}}', '{"id":1,"meta":{"n":1}}'],
    [['$.tags[*].hits'], '{"id":1,"tags":[{"t":"a","hits":1}]}', '{"id":1,"tags":[{"t":"a"}]}'],
    [['$..etag', 'log[-1]'], '{"id":1,"etag":1,"a":{"etag":2},"log":[1,2]}', '{"id":1,"a":{},"log":[1]}'],
  ])('leaves out %j and nothing else', (ignore, whole, rest) => {
    expect(identify(whole, { ignore }).hash).toBe(identify(rest).hash);
  });
});

describe('a key', () => {
  test.each([
    [undefined, '9007199254740993'],
    [['a.b'], 'x'],
    [['a.b', 'id', 'ok'], '["x",9007199254740993,false]'],
  ])('of %j is %s', (key, expected) => {
    expect(identify('{"id":9007199254740993,"a":{"b":"x"},"ok":false}', { key }).key).toBe(expected);
  });

  test.each(['{"sku":1}', '{"sku":1,"id":null}'])('that %s lacks is named', (text) => {
    expect(() => identify(text)).toThrow(/its key "id" \(its fields: "sku"/);
  });

  test('that is empty is refused, and its record is shown', () => {
    expect(() => identify('{"sku":1,"id":""}')).toThrow('key (id) is empty: {"sku":1,"id":""}');
  });

  test("that the source offers gives way to the config's", () => {
    const record = { value: { id: 1 }, key: 'page' };
    expect([undefined, ['id']].map((key) => keyReader(key)(record))).toEqual(['page', '1']);
  });
});

test.each([
  ['2026-03-01T08:00:00+08:00', '2026-03-01T00:00:00.000Z'],
  ['2026-03-01 00:00:00,123456-0130', '2026-03-01T01:30:00.123Z'],
  ['2026-03-01 00:00:00 UTC', '2026-03-01T00:00:00.000Z'],
  ['20260301T0000z', '2026-03-01T00:00:00.000Z'],
  ['2026-03-01', '2026-03-01T05:00:00.000Z'],
  ['2025-11-02 01:30:00', '2025-11-02T05:30:00.000Z'],
  ['2026-03-08 02:30:00', '2026-03-08T07:30:00.000Z'],
  ['2016-12-31T23:59:60.5Z', '2016-12-31T23:59:59.999Z'],
  ['2026-02-28T24:00Z', '2026-03-01T00:00:00.000Z'],
  [1772323200.001, '2026-03-01T00:00:00.001Z'],
  ['1772323200000', '2026-03-01T00:00:00.000Z'],
  [parseJson('1772323200000000001'), '2026-03-01T00:00:00.000Z'],
  ['2026-02-30', undefined],
  ['2026-03-01T25:00Z', undefined],
  ['0000-00-00 00:00:00', undefined],
  ['03/01/2026', undefined],
  ['', undefined],
  [true, undefined],
  ['Thu, 05 Mar 2026 10:00:00 -0500', '2026-03-05T15:00:00Z'],
  ['5 mar 26  9:00 PDT', '2026-03-05T16:00:00Z'],
  ['Thu, 5 Mar 2026 10:00:00 +0530 (IST)', '2026-03-05T04:30:00Z'],
  ['Thursday, 05-Mar-99 10:00:00 GMT', '1999-03-05T10:00:00Z'],
  ['Thu, 05 Mar 2026 10:00:00', '2026-03-05T15:00:00Z'],
  ['Thu, 05 Mar 2026 10:00:00 IST', undefined],
  ['Thu, 05 Mar 2026 10:00:00 PM', undefined],
  ['Mon, 30 Feb 2026 10:00:00 GMT', undefined],
  ['/Date(1772704800123)/', '2026-03-05T10:00:00.123Z'],
  ['/Date(1772704800000-0700)/', '2026-03-05T10:00:00Z'],
  ['/Date(-86400000)/', '1969-12-31T00:00:00Z'],
])('the time %j in New York is %s', (value, expected) => {
  expect(parseTime(value, 'America/New_York')).toBe(expected && Date.parse(expected));
});
