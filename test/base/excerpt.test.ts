import { expect, test } from 'vitest';
import { excerpt, maskedStartOf } from '../../shared/base/excerpt.js';

test('an excerpt drops a word that the cut divides, but keeps text that has no spaces', () => {
  expect(excerpt(`${'a'.repeat(190)} token-0123456789`)).toBe(`${'a'.repeat(190)} …`);
  expect(excerpt('誤'.repeat(300))).toBe(`${'誤'.repeat(200)}…`);
});

test('a masked start has all 200 characters, and no part of a secret that lies across the cut', () => {
  const mask = (text: string) => text.replaceAll('token-0123456789', '[x]');
  const text = `${'a'.repeat(190)}token-0123456789${'b'.repeat(20)}`;
  expect(maskedStartOf(text, mask)).toBe(`${'a'.repeat(190)}[x]${'b'.repeat(7)}`);
});
