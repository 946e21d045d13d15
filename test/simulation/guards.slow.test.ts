import { expect, test } from 'vitest';
import { GUARDS } from './guards.mjs';
import { simulate } from './simulate-in-child.js';

test.each(Object.entries(GUARDS))('a promise breaks without the guard %s', async (name, guard) => {
  const { where = '', freeze, breaks } = guard;
  const { code, stdout } = await simulate(
    '--without',
    name,
    '--where',
    where,
    ...(freeze ? ['--freeze', freeze] : []),
    '--breaks',
    breaks,
    '--seeds',
    '200000',
    '--failures',
    '1',
    '--json',
  );
  expect(JSON.parse(stdout).failed).toEqual([{ seed: expect.any(Number), error: expect.stringMatching(breaks) }]);
  expect(code).toBe(1);
});
