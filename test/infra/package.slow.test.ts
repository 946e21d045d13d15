// Weir as it is installed: dist/ alone, under someone else's node_modules.
import { cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ENVIRONMENT } from '../../shared/store/backends/aws/layout.js';
import { reply, serve } from '../support/origin.js';
import { filesOf, SITE, scratch } from './support/scratch.js';
import { ROOT, runNode, toolEnvironment } from './support/weir-command.js';

const CONFIG = `
  import { defineConfig } from '@weir-data/weir';
  const auth = { type: 'bearer', token: '\${ssm:/shop/token}' } as const;
  export default defineConfig({
    name: 'shop',
    sources: { a: { ...${JSON.stringify(SITE)}, auth, schedule: 'every 1h', hooks: { record: (record) => record } } },
  });`;

// CommonJS and no account, as \`cdk init\` leaves an app.
const APP = `
  const { App, Stack } = require('aws-cdk-lib');
  const { Weir } = require('@weir-data/weir/cdk');
  new Weir(new Stack(new App(), 'Mine'), 'Ingest');`;

let theirs: string;
let ours: string;

async function synth(entry: string, folder: string) {
  const env = { ...toolEnvironment('http://127.0.0.1:9', folder), CDK_OUTDIR: join(folder, 'cdk.out') };
  expect(await runNode([entry], folder, env)).toMatchObject({ code: 0 });
}

/** The files of each function, by the hash that the CDK gave them. */
function assets(folder: string) {
  const names = readdirSync(join(folder, 'cdk.out')).filter((name) => name.startsWith('asset.'));
  return Object.fromEntries(names.map((name) => [name, filesOf(join(folder, 'cdk.out', name))]));
}

beforeAll(async () => {
  theirs = scratch({ 'weir.config.ts': CONFIG, 'app.cjs': APP });
  ours = scratch({ 'weir.config.ts': CONFIG });
  const installed = join(theirs, 'node_modules/@weir-data/weir');
  for (const name of ['dist', 'package.json']) cpSync(join(ROOT, name), join(installed, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(installed, 'node_modules'));
  symlinkSync(join(ROOT, 'node_modules/aws-cdk-lib'), join(theirs, 'node_modules/aws-cdk-lib'));
  const app = JSON.parse(readFileSync(join(ROOT, 'cdk.json'), 'utf8'))
    .app.split(' ')
    .at(-1);
  await Promise.all([synth('app.cjs', theirs), synth(join(ROOT, app), ours)]);
}, 180_000);

test("the construct works in someone's app, and cdk.json's app makes the stack of `weir deploy`", () => {
  expect(readdirSync(join(theirs, 'cdk.out'))).toContain('Mine.template.json');
  expect(readdirSync(join(ours, 'cdk.out'))).toContain('weir-shop-prod.template.json');
});

test("with no config, as in a fresh clone, cdk.json's app makes an example's stack", async () => {
  const folder = scratch();
  await synth(join(ROOT, 'dist/infra/app.js'), folder);
  expect(readdirSync(join(folder, 'cdk.out'))).toContain('weir-feed-prod.template.json');
});

test('the bundles hold no SQLite, CDK, compiler or unused database client, and no path of this machine', () => {
  for (const folder of [theirs, ours]) {
    const code = Object.values(assets(folder)).flatMap(Object.values).join('\n');
    expect(code).toContain('DynamoDB_20120810');
    const unwanted = [
      'better_sqlite3',
      'better-sqlite3',
      'aws-cdk',
      'FROM STDIN',
      'ESBUILD_BINARY_PATH',
      'node_modules/',
      ROOT,
      folder,
    ];
    expect(unwanted.filter((text) => code.includes(text))).toEqual([]);
  }
});

test('each bundle runs with nothing installed, as far as its first call through the SDK', async () => {
  const aws = await serve(reply(JSON.stringify({ __type: 'AccessDeniedException' }), {}, 400));
  const settings = Object.fromEntries(Object.values(ENVIRONMENT).map((name) => [name, aws.url]));
  const code = `
    const { handler } = await import('./index.mjs');
    await handler({ Records: [], source: 'a', time: '2030-01-01T00:00:00Z' }, {}).catch(() => console.log('denied'));`;
  for (const files of Object.values(assets(theirs))) {
    const folder = scratch(files);
    const env = { ...toolEnvironment(aws.url, folder), ...settings };
    expect(await runNode(['--input-type=module', '--eval', code], folder, env)).toMatchObject({ stdout: 'denied\n' });
  }
  const services = new Set(aws.hits.map(({ headers }) => String(headers['x-amz-target']).split('.')[0]));
  expect([...services].sort()).toEqual(['AmazonSSM', 'DynamoDB_20120810']);
});
