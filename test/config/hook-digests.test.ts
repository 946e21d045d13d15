import { expect, onTestFinished, test, vi } from 'vitest';
import { loadConfigFile } from '../../shared/config/load.js';
import { createProject } from '../support/project.js';

const FILES: Record<string, string> = {
  'weir.config.ts': `
    import { readFileSync } from 'node:fs';
    import { defineConfig } from '@weir-data/weir';
    import { unit } from 'units';
    import { TAX } from './tax.js';
    const FEE: number = 3; // Euros
    const rates = readFileSync(new URL('./rates.csv', import.meta.url), 'utf8');
    const scaled = (by: number) => (row) => ({ ...row, by, TAX, FEE, unit, rates, region: process.env.HOOK_REGION });
    export default defineConfig({
      sources: {
        s: { rate: '2/s', hooks: { record: scaled(7), request: () => void process.env.HOOK_TOKEN } },
        other: { hooks: { record: () => ({ other: 1 }) } },
      },
    });`,
  'tax.js': 'export const TAX = 1;',
  'rates.csv': 'usd,1',
  'node_modules/units/package.json': '{"version":"1.0.0","type":"module","main":"index.js"}',
  'node_modules/units/index.js': 'export const unit = "kg";',
};

/** Each call has a folder of its own. */
async function digestWith(from = '', to = '') {
  const { dir, write } = createProject();
  for (const [name, content] of Object.entries(FILES)) write(name, content.replace(from, to));
  return (await loadConfigFile(undefined, dir)).hookDigests?.s;
}

test.each([
  ['an imported module', 'TAX = 1', 'TAX = 2'],
  ['a constant', '= 3', '= 4'],
  ["a factory's argument", 'scaled(7)', 'scaled(8)'],
  ['a file that is read', 'usd,1', 'usd,2'],
  ["a package's version", '1.0.0', '1.0.1'],
])('the digest changes with %s', async (_what, from, to) => {
  expect(await digestWith(from, to)).not.toBe(await digestWith());
});

test.each([
  ['a comment', 'Euros', 'Cents'],
  ['a plain setting', "rate: '2/s'", "rate: '5/s', budget: { requests: 5 }"],
  ['another source', 'other: 1', 'other: 2'],
])('the digest stays with %s, and in another folder', async (_what, from, to) => {
  expect(await digestWith(from, to)).toEqual(await digestWith());
});

test('the digest changes with a variable that the code reads, unless that is a credential', async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const before = await digestWith();
  vi.stubEnv('HOOK_TOKEN', 'made-up');
  expect(await digestWith()).toBe(before);
  vi.stubEnv('HOOK_REGION', 'eu');
  expect(await digestWith()).not.toBe(before);
});
