import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson, recordWriter } from '../../../shared/base/records/fingerprint.js';
import { ExactNumber, type JsonObject, stringifyJson } from '../../../shared/base/records/json.js';
import { compilePath, type Step } from '../../../shared/base/records/path.js';

/** Format v1, written as plainly as can be. `omitted` holds the places to leave out, each as JSON. */
function v1Text(value: unknown, omitted = new Set<string>(), place: Step[] = []): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null || value instanceof ExactNumber) return String(value ?? null);
  const isKept = (step: Step) => !omitted.has(JSON.stringify([...place, step]));
  const inner = (step: Step) => v1Text(value[step], omitted, [...place, step]);
  if (Array.isArray(value)) return `[${[...value.keys()].filter(isKept).map(inner)}]`;
  const keys = Object.keys(value).filter((key) => isKept(key) && value[key] !== undefined);
  return `{${keys.sort().map((key) => `${JSON.stringify(key)}:${inner(key)}`)}}`;
}

const text = fc.string({ unit: fc.constantFrom(...'a"\\\n\0é\u2028\uffff😀', '\ud800', '\udc00'), maxLength: 3 });
const key = fc.oneof(fc.constantFrom('id', 'a', 'b', 'B', '10', '9', '__proto__', 'toJSON'), text);
const exact = fc.constantFrom('1.0', '-0', '1e400', '9007199254740993').map((digits) => new ExactNumber(digits));
const { record } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, fc.double(), exact, fc.constantFrom(true, false, null, undefined)),
    fc.array(tie('value'), { maxLength: 4 }),
    tie('record'),
  ),
  record: fc.array(fc.tuple(key, tie('value')), { maxLength: 5 }).map(Object.fromEntries),
}));
const ignored = fc.subarray(['a', 'b.id', 'id[0]', 'B[-1]', '$..b', '$.*[1]'], { maxLength: 2 });

test('one pass gives the text of `stringifyJson` and the fingerprint of format v1', () => {
  const property = fc.property(record as fc.Arbitrary<JsonObject>, ignored, (value, ignore) => {
    const omitted = new Set(ignore.flatMap((path) => compilePath(path).locate(value)).map((at) => JSON.stringify(at)));
    const sum = createHash('sha256').update(v1Text(value, omitted)).digest('hex');
    expect(recordWriter(ignore)(value)).toEqual({ json: stringifyJson(value), hash: `v1:${sum.slice(0, 32)}` });
    expect(canonicalJson(value)).toBe(v1Text(value));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
