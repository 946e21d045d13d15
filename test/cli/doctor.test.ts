import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, jsonLines } from '../support/project.js';
import { titledSite } from '../support/titled-site.js';

const verdicts = (stdout: string) => jsonLines(stdout).map(({ check, status }) => `${check} ${status}`);

test('a sound machine passes, with no request sent, no store made and no secret shown', async () => {
  const source = { type: 'site', start: ['http://127.0.0.1:9/'], auth: { type: 'bearer', token: '${env:TOKEN}' } };
  const project = createProject({ sources: { s: source } }, { TOKEN: 'hunter2-hunter2' });
  const { stdout } = await project.ok('doctor', '--json');
  expect(verdicts(stdout)).toEqual(['driver ok', 'config ok', 'secret ok', 'store ok']);
  expect(stdout).not.toContain('hunter2');
  expect(existsSync(join(project.dir, '.weir'))).toBe(false);

  project.env.TOKEN = '';
  const failed = await project.exits(1, 'doctor', '--dir', 'weir.config.json/store');
  expect(failed.stdout).toMatch(/FAILED +secret \$\{env:TOKEN\}: It is empty.\n +Set that variable/);
  expect(failed.stdout).toMatch(/FAILED +store .*weir.config.json is not a folder.\n.*--dir/);
});

test('without a config, the other checks are still made', async () => {
  const { stdout } = await createProject().exits(1, 'doctor', '--json');
  expect(verdicts(stdout)).toEqual(['driver ok', 'config failed', 'store ok']);
});

test('a store that has lost its database is told to recover', async () => {
  const project = createProject({ sources: { s: (await titledSite(1)).source } });
  await project.ok('run');
  await project.ok('doctor');
  const store = join(project.dir, '.weir');
  for (const name of readdirSync(store)) if (name.startsWith('weir.db')) rmSync(join(store, name));
  expect((await project.exits(1, 'doctor')).stdout).toMatch(/FAILED +store [\s\S]*weir recover/);
});
