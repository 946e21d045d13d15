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

const SCHEDULED = 'name: mine\nsources: { s: { type: site, schedule: every 1h } }';

const PROGRAM = `
  import { openWeir } from '@weir-data/weir';
  for await (const { rows } of (await openWeir()).read('pages')) for await (const row of rows) console.log(row.title);`;

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

const { bin, exports, version } = JSON.parse(read(ROOT, 'package.json'));

const TARBALL = `/path/to/weir-data-weir-${version}.tgz`;
const CLONE = 'git+file:///path/to/clone';
const INSTALLS = {
  global: `npm install --global ${TARBALL}`,
  tarball: `npm install ${TARBALL}`,
  git: `npm install --allow-git=root ${CLONE}`,
};

/** An install is slow, so this one is left to the Node that npm 12 runs on. */
const WITH_GLOBAL = Number.parseInt(process.versions.node, 10) >= 22;

let folder: string;
let published: Published;

/** Runs a command that the manual gives, in a new folder. */
async function install(name: keyof typeof INSTALLS): Promise<void> {
  const command = INSTALLS[name];
  expect(read(ROOT, 'docs/getting-started.md')).toContain(command);
  const places: Record<string, string[]> = {
    [TARBALL]: [published.tarball],
    [CLONE]: [published.git],
    '--global': ['--global', '--prefix', join(folder, 'prefix')],
  };
  const [dir, began] = [join(folder, name), Date.now()];
  mkdirSync(dir);
  writeFileSync(join(dir, 'package.json'), '{}');
  await published.run(dir, ...command.split(' ').flatMap((word) => places[word] ?? word));
  console.log(`${command}: ${Math.round((Date.now() - began) / 1000)} s`);
}

beforeAll(async () => {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'weir-package-')));
  published = await publish(folder);
  console.log(`Node ${process.versions.node}, npm ${await published.run(folder, 'npm', '--version')}`);
  // The one from git takes as long as the others together.
  const inTurn = async () => {
    await install('tarball');
    if (WITH_GLOBAL) await install('global');
  };
  const ended = await Promise.allSettled([install('git'), inTurn()]);
  for (const end of ended) if (end.status === 'rejected') throw end.reason;
});

afterAll(() => rmSync(folder, { recursive: true, force: true }));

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
  const named = JSON.stringify([bin, exports]).match(/dist\/[^"]+/g) ?? [];
  const wanted = [...named, 'schemas/config.json', 'dist/cli/ui/page/index.html', 'dist/cli/chunks/LICENSES.txt'];
  expect(wanted.filter((name) => !published.files.includes(name))).toEqual([]);
  expect(published.files.filter((name) => /^(test|bench)\/|^dist\/stale\.js$/.test(name))).toEqual([]);
});

test.runIf(WITH_GLOBAL)('installed globally, the command runs the starter, which points at the schema', async () => {
  const starter = await runStarter(join(folder, 'global'), join(folder, 'prefix/bin/weir'), 'yaml');
  const [, schema] = /\$schema=(.+)/.exec(starter) ?? [];
  expect(readFileSync(new URL(schema), 'utf8')).toBe(read(ROOT, 'schemas/config.json'));
});

describe.for(['tarball', 'git'])('in a project, from %s', (name) => {
  test('the command runs a TypeScript starter, and the library reads its rows', async () => {
    const dir = join(folder, name);
    await runStarter(dir, './node_modules/.bin/weir', 'ts');
    expect(await published.run(dir, 'node', '--input-type=module', '--eval', PROGRAM)).toBe('Installed\n');
  });

  test('the construct synthesises, with both functions bundled', async () => {
    const app = join(folder, name, 'app');
    mkdirSync(app);
    writeFileSync(join(app, 'weir.config.yaml'), SCHEDULED);
    writeFileSync(join(app, 'app.mjs'), APP);
    const out = join(app, 'cdk.out');
    const env = { ...toolEnvironment('http://127.0.0.1:9', app), CDK_OUTDIR: out };
    expect(await runNode(['app.mjs'], app, env)).toMatchObject({ code: 0 });
    expect(read(out, 'Mine.template.json')).toContain('AWS::DynamoDB::');
    const bundles = readdirSync(out, { recursive: true, encoding: 'utf8' });
    expect(bundles.filter((path) => /^asset\.\w+\/index\.mjs$/.test(path))).toHaveLength(2);
  });
});
