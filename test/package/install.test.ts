// The install commands of the manual, run outside the checkout with the Node and the npm that are on the path.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT, runNode, toolEnvironment } from '../infra/support/weir-command.js';
import { HTML, reply, serve } from '../support/origin.js';
import { jsonLines } from '../support/project.js';
import { type Published, publish } from './publish.js';

const APP = `
  import { Weir } from '@weir-data/weir/cdk';
  import { App, Stack } from 'aws-cdk-lib';
  new Weir(new Stack(new App(), 'Mine'), 'Ingest');`;

const PROGRAM = `
  import { openWeir } from '@weir-data/weir';
  for await (const { rows } of (await openWeir()).read('pages')) for await (const row of rows) console.log(row.title);`;

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

let folder: string;
let published: Published;

beforeAll(async () => {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'weir-package-')));
  published = await publish(folder);
  console.log(`Node ${process.versions.node}, npm ${await published.run(folder, 'npm', '--version')}`);
});

afterAll(() => rmSync(folder, { recursive: true, force: true }));

/** Runs a command that the manual gives, in a new folder. */
async function install(name: string, command: string, ...more: string[]): Promise<string> {
  expect(read(ROOT, 'docs/getting-started.md')).toContain(command);
  const { version } = JSON.parse(read(ROOT, 'package.json'));
  const places: Record<string, string> = {
    [`/path/to/weir-data-weir-${version}.tgz`]: published.tarball,
    'git+file:///path/to/clone': published.git,
  };
  const dir = join(folder, name);
  mkdirSync(dir);
  writeFileSync(join(dir, 'package.json'), '{}');
  await published.run(dir, ...command.split(' ').map((word) => places[word] ?? word), ...more);
  return dir;
}

async function runStarter(dir: string, weir: string, format: string): Promise<string> {
  const site = await serve(reply('<h1>Installed</h1>', HTML));
  await published.run(dir, weir, 'init', '--format', format);
  const starter = read(dir, `weir.config.${format}`);
  expect(starter).toContain('https://example.com/');
  writeFileSync(join(dir, `weir.config.${format}`), starter.replace('https://example.com/', `${site.url}/`));
  await published.run(dir, weir, 'run');
  expect(jsonLines(await published.run(dir, weir, 'cat', 'pages'))).toMatchObject([{ title: 'Installed' }]);
  return starter;
}

test('the tarball has all that package.json points to, and nothing stale', () => {
  const { bin, exports } = JSON.parse(read(ROOT, 'package.json'));
  const named = JSON.stringify([bin, exports]).match(/dist\/[^"]+/g) ?? [];
  const wanted = [...named, 'schemas/config.json', 'dist/cli/ui/page/index.html', 'dist/cli/chunks/LICENSES.txt'];
  expect(wanted.filter((name) => !published.files.includes(name))).toEqual([]);
  expect(published.files.filter((name) => /^(test|bench)\/|stale/.test(name))).toEqual([]);
});

test('installed globally, the command runs the starter, which points at the schema', async () => {
  const prefix = join(folder, 'prefix');
  const dir = await install('global', 'npm install --global /path/to/weir-data-weir-0.1.0.tgz', '--prefix', prefix);
  const [, schema] = /\$schema=(.+)/.exec(await runStarter(dir, join(prefix, 'bin/weir'), 'yaml')) ?? [];
  expect(readFileSync(new URL(schema), 'utf8')).toBe(read(ROOT, 'schemas/config.json'));
});

describe.for([
  ['tarball', 'npm install /path/to/weir-data-weir-0.1.0.tgz'],
  ['git', 'npm install --allow-git=root git+file:///path/to/clone'],
])('in a project, from %s', ([name, command]) => {
  let dir: string;
  beforeAll(async () => {
    dir = await install(name, command);
  });

  test('the command runs a TypeScript starter, and the library reads its rows', async () => {
    await runStarter(dir, './node_modules/.bin/weir', 'ts');
    expect(await published.run(dir, 'node', '--input-type=module', '--eval', PROGRAM)).toBe('Installed\n');
  });

  test('the construct synthesises, with both functions bundled', async () => {
    const app = join(dir, 'app');
    mkdirSync(app);
    await published.run(app, '../node_modules/.bin/weir', 'init', '--format', 'ts');
    writeFileSync(join(app, 'app.mjs'), APP);
    const out = join(app, 'cdk.out');
    const env = { ...toolEnvironment('http://127.0.0.1:9', app), CDK_OUTDIR: out };
    expect(await runNode(['app.mjs'], app, env)).toMatchObject({ code: 0 });
    expect(read(out, 'Mine.template.json')).toContain('AWS::DynamoDB::');
    const bundles = readdirSync(out, { recursive: true, encoding: 'utf8' });
    expect(bundles.filter((path) => /^asset\.\w+\/index\.mjs$/.test(path))).toHaveLength(2);
  });
});
