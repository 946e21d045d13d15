import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { patched } from './bundle.mjs';
import { FAULTS } from './faults.js';
import { GUARDS } from './guards.mjs';

const SCRIPT = fileURLToPath(new URL('simulate.mjs', import.meta.url));

function simulate(...args: string[]): Promise<{ code: unknown; stdout: string }> {
  return new Promise((resolve, reject) =>
    execFile(process.execPath, [SCRIPT, ...args], { maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      stdout ? resolve({ code: error?.code ?? 0, stdout }) : reject(new Error(stderr)),
    ),
  );
}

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

test.each(Object.entries(GUARDS))('a promise breaks without the guard %s', async (name, { where = '', breaks }) => {
  const { code, stdout } = await simulate(
    '--without',
    name,
    '--where',
    where,
    '--seeds',
    '20000',
    '--failures',
    '1',
    '--json',
  );
  expect(JSON.parse(stdout).failed).toEqual([{ seed: expect.any(Number), error: expect.stringMatching(breaks) }]);
  expect(code).toBe(1);
});
