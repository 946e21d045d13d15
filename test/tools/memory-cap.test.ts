// The benchmark's workloads, most made smaller, under a limit that Linux enforces: past it, no allocation succeeds.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
// @ts-expect-error The benchmark is plain JavaScript.
import { fullFields, largeRecords, longList, quickMarkdown, sealing, slowHosts } from '../../bench/memory/cases.mjs';

const WEIR = join(import.meta.dirname, '../../dist/cli/main.js');
/** The default function's memory. The limit also counts pages that are mapped but never touched, as in threads' stacks. */
const CAP_MB = 512;

const cappedNode = (cwd: string, args: string[]) =>
  promisify(execFile)(
    'sh',
    ['-c', `ulimit -c 0 && ulimit -d ${CAP_MB * 1024} && exec "$@"`, 'sh', process.execPath, ...args],
    { cwd },
  );

describe.runIf(process.platform === 'linux')(`within ${CAP_MB} MB`, () => {
  test('a program that takes more is ended', async () => {
    const take = (mb: number) => cappedNode(tmpdir(), ['-e', `Buffer.alloc(${mb} * 2 ** 20)`]);
    await take(100);
    await expect(take(CAP_MB)).rejects.toThrow(/allocation failed/i);
  });

  test.each([
    ['four sources seal at once', sealing, 0.5],
    ['100 slow hosts give 1 MB pages', slowHosts, 0.5],
    ['records are 12 MB each', largeRecords, 1],
    ['1.4 million URLs are added', longList, 0.4],
    ['the full parser reads a page of 499,000 elements', fullFields, 1],
    ['such a page becomes Markdown', quickMarkdown, 1],
  ])('%s', async (_, workload, scale) => {
    const folder = mkdtempSync(join(tmpdir(), 'weir-memory-'));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    async function weir(...args: string[]) {
      const { stdout } = await cappedNode(folder, [WEIR, ...args, '--json']);
      return stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    }
    await expect(workload({ folder, weir }, scale)).resolves.toBeUndefined();
  });
});
