import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { SITE } from '../support/config.js';
import { createProject, type Project } from '../support/project.js';
import { titledSite } from '../support/titled-site.js';

/** The packages that a command imports, or that are bundled in what it imports. */
async function packagesOf(project: Project, ...args: string[]) {
  const log = project.write('imports.log', '');
  project.write(
    'hooks.mjs',
    `import { appendFileSync } from 'node:fs';
     export const load = (url, context, next) => (appendFileSync(${JSON.stringify(log)}, url + '\\n'), next(url, context));`,
  );
  const register = project.write(
    'register.mjs',
    "import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);",
  );
  project.env.NODE_OPTIONS = `--import ${pathToFileURL(register)}`;
  await project.ok(...args);
  const urls = readFileSync(log, 'utf8').split('\n');
  const chunks = urls.filter((url) => url.includes('/dist/cli/')).map((url) => readFileSync(new URL(url), 'utf8'));
  const paths = [...urls, ...chunks.flatMap((text) => text.match(/^\/\/ .*node_modules\/.*/gm) ?? [])];
  return [...new Set(paths.join('\n').match(/(?<=node_modules\/)(@[^/]+\/)?[^/]+/g))];
}

test('--help loads only the argument parser, and a run on a laptop nothing of AWS', async () => {
  const project = createProject({ sources: { s: (await titledSite(1)).source } });
  expect(await packagesOf(project, '--help')).toEqual(['commander']);
  const loaded = await packagesOf(project, 'run');
  expect(loaded).toContain('zod');
  expect(loaded.filter((name) => /aws|smithy|constructs|esbuild/.test(name))).toEqual([]);
});

test('bad usage exits 2 with a message, and leaves no folder behind', async () => {
  const project = createProject({ sources: { products: SITE } });
  const cases: [string[], string][] = [
    [['rnu'], 'Did you mean run?'],
    [['run', 'prodcuts'], 'There is no source "prodcuts"; did you mean "products"?'],
    [['cat', '../x'], 'There is no source "../x"'],
    [['run', '--full', '--from', '1'], 'cannot be used with'],
    [['run', '--from', '2026-01-01'], 'products has none'],
    [['runs', '--dir', ''], 'It is empty'],
    [['wait', 'nightly'], 'There is no run "nightly"'],
    [['serve', '--aws'], '--aws does not apply'],
    [['crawl', 'http://127.0.0.1:1/', '--rate', 'fast'], '--rate: expected a rate'],
  ];
  await Promise.all(
    cases.map(async ([args, message]) => {
      expect(await project.exits(2, ...args)).toMatchObject({ stdout: '', stderr: expect.stringContaining(message) });
    }),
  );
  expect(existsSync(join(project.dir, '.weir'))).toBe(false);
});

test('a bad config stops a run before any request, with every problem and no stack', async () => {
  const site = await titledSite(1, { concurency: 4, headers: { 'x-key': '${env:WEIR_TEST_UNSET}' } });
  const { stderr } = await createProject({ sources: { s: site.source } }).exits(2, 'run');
  expect(stderr).toBe(
    'weir: weir.config.json has 2 problems:\n' +
      '  sources.s.concurency: unknown key; did you mean "concurrency"?\n' +
      '  sources.s.headers.x-key: ${env:WEIR_TEST_UNSET} is not set\n',
  );
  expect([...site.hits, ...site.robotsHits]).toEqual([]);
});

test('what a script throws is placed in it', async () => {
  const project = createProject();
  project.write('weir.config.ts', "type A = 1;\n\nthrow new Error('no');");
  expect((await project.exits(2, 'check')).stderr).toBe('weir: weir.config.ts:3:7: no\n');
});

test.for(['yaml', 'ts', 'json'])('init writes a .%s starter that check accepts', async (format) => {
  const project = createProject();
  await project.ok('init', '--format', format);
  expect(await project.json('check')).toEqual([{ source: 'pages', type: 'site', timeZone: 'UTC', nextRuns: [] }]);
});

test('init never overwrites, and adds to .gitignore', async () => {
  const project = createProject();
  const ignore = project.write('.gitignore', 'dist');
  await project.ok('init');
  const config = project.write('weir.config.yaml', 'mine');
  await project.exits(2, 'init', '--format', 'ts');
  expect([readFileSync(config, 'utf8'), readFileSync(ignore, 'utf8')]).toEqual([
    'mine',
    'dist\n.weir/\n.env\n.env.*\n',
  ]);
});

test("check prints the next run times in the schedule's zone", async () => {
  const project = createProject({ sources: { s: { ...SITE, schedule: '0 2 * * *', timeZone: 'Asia/Kolkata' } } });
  expect((await project.ok('check')).stdout).toMatch(
    /^s \(site\): next runs at (\d{4}-\d\d-\d\dT02:00:00\+05:30(, |\n)){3}$/,
  );
});
