import { expect, test } from 'vitest';
import { digitsOf, storableText } from '../../../shared/deliver/load/values.js';

test.each([
  ['398.63', 3, 2],
  ['-1.005', 1, 3],
  ['10.50', 2, 1],
  ['0.25', 0, 2],
  ['100.0', 3, 0],
])('%s has %i digits before the point that count, and %i after it', (text, whole, scale) => {
  expect(digitsOf(text, 38)).toEqual({ text, whole, scale });
});

test('a number with too many digits has none', () => {
  expect(digitsOf('123.45', 4)).toBeUndefined();
});

test('NUL and half a surrogate pair are replaced, and a whole pair is not', () => {
  expect(storableText('a\0b\ud83d😀\ude00\0')).toBe('a\uFFFDb\uFFFD😀\uFFFD\uFFFD');
});
