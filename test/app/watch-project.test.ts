import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { adoptSelection, openApp } from '../../shared/app/app.js';
import { createProject } from '../support/project.js';
import { SOON } from '../support/titled-site.js';

async function watching(config: string) {
  const app = openApp({ config, selection: await adoptSelection(config, {}) });
  await app.project();
  const [stop, faults] = [new AbortController(), [] as string[]];
  const done = app.watchProject({
    signal: stop.signal,
    pollMs: 10,
    onChange() {},
    onFault: (text) => faults.push(text),
  });
  onTestFinished(async () => {
    stop.abort();
    await done;
    delete process.env.WATCHED_NAME;
  });
  const names = () => app.configuredSources([]);
  return { faults, names, becomes: (...wanted: string[]) => expect.poll(names, SOON).toEqual(wanted) };
}

test('a changed config is taken up, and a faulty one is reported once and left aside', async () => {
  const project = createProject({ sources: { a: { type: 'site' } } });
  const { faults, names, becomes } = await watching(project.dir);
  project.configure({ sources: { b: { type: 'site', concurency: 1 } } });
  await expect.poll(() => faults, SOON).toEqual([expect.stringContaining('concurency')]);
  expect(await names()).toEqual(['a']);
  project.configure({ sources: { b: { type: 'site' } } });
  await becomes('b');
  expect(faults).toHaveLength(1);
});

test('a script follows its imports, the files that it reads and the env file', async () => {
  const project = createProject();
  project.write('part.ts', "export const imported = 'a';");
  project.write('name.txt', 'b');
  project.write(
    'weir.config.ts',
    `import { readFileSync } from 'node:fs';
     import { imported } from './part.ts';
     const names = [imported, readFileSync(new URL('name.txt', import.meta.url), 'utf8'), process.env.WATCHED_NAME ?? 'unset'];
     export default { sources: Object.fromEntries(names.map((name) => [name, { type: 'site' }])) };`,
  );
  const { faults, becomes } = await watching(join(project.dir, 'weir.config.ts'));
  project.write('part.ts', "export const imported = 'x';");
  await becomes('x', 'b', 'unset');
  project.write('name.txt', 'y');
  await becomes('x', 'y', 'unset');
  for (const name of ['c', 'z']) {
    project.write('.env', `WATCHED_NAME=${name}`);
    await becomes('x', 'y', name);
  }
  project.write('.env', 'WATCHED_NAME=not a name');
  await expect.poll(() => faults.length, SOON).toBe(1);
  project.write('.env', '');
  await becomes('x', 'y', 'unset');
});
