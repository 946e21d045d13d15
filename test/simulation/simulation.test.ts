import { expect, test } from 'vitest';
import { patched } from './bundle.mjs';
import { FAULTS } from './faults.js';
import { GUARDS } from './guards.mjs';
import { simulate } from './simulate-in-child.js';

test('the promises hold on 300 seeds, under every kind of fault', { timeout: 180_000 }, async () => {
  const { code, stdout } = await simulate('--seeds', '300', '--json');
  const report = JSON.parse(stdout);
  expect(report).toMatchObject({ seeds: 300, failed: [] });
  expect(FAULTS.filter((fault) => !(report.faults[fault] > 0))).toEqual([]);
  expect(code).toBe(0);
});

test('a seed takes the same steps alone as after others', async () => {
  const lastSeed = async (from: number, seeds: number) => {
    const { stdout } = await simulate('--from', `${from}`, '--seeds', `${seeds}`, '--trace', '--json');
    return stdout.slice(stdout.lastIndexOf('{"onAws"')).split('\n').slice(0, -2);
  };
  const [alone, after] = await Promise.all([lastSeed(8, 1), lastSeed(1, 8)]);
  expect(alone.length).toBeGreaterThan(200);
  expect(after).toEqual(alone);
});

test.each(Object.entries(GUARDS))('the patch that removes the guard %s fits its file', async (_name, guard) => {
  expect(await patched(guard)).toContain(guard.put);
});
