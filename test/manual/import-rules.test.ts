// Lints a tree of wrong and right imports under the real biome.json, and compares that with docs/architecture.md.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { createProject } from '../support/project.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

const table = read('docs/architecture.md').matchAll(/^\| `([\w/]+\/)(?:\*\.ts)?` \|/gm);
const LAYERS = [...table].map(([, folder]) => folder as string);

/** The names of the files that break the rule. */
function breaking(rule: string, files: Record<string, string>): string[] {
  const project = createProject();
  project.write('biome.json', read('biome.json'));
  for (const [name, text] of Object.entries(files)) project.write(name, text);
  const args = ['lint', '--vcs-enabled=false', '--reporter=github', '--max-diagnostics=none'];
  const { stdout } = spawnSync(join(ROOT, 'node_modules/.bin/biome'), args, { cwd: project.dir, encoding: 'utf8' });
  const found = stdout.matchAll(new RegExp(`^::error title=lint/\\w+/${rule},file=([^,]+)`, 'gm'));
  return [...found].map(([, file = '']) => file.replace(`${project.dir}/`, '')).sort();
}

/** Gives the imports that are refused. A target that ends in a slash is a folder, and any other a package. */
function refused(imports: [folder: string, target: string][]): string[] {
  const probes = imports.map(([folder, target], at) => {
    const path = target.endsWith('/') ? posix.relative(folder, `${target}x.js`).replace(/^(?!\.)/, './') : target;
    return {
      file: `${folder}probe-${at}.ts`,
      text: `export type { X } from '${path}';`,
      name: `${folder} -> ${target}`,
    };
  });
  const files = breaking('noRestrictedImports', Object.fromEntries(probes.map(({ file, text }) => [file, text])));
  return probes.filter(({ file }) => files.includes(file)).map(({ name }) => name);
}

const pairs = (folders: string[], targets: string[]) =>
  folders.flatMap((folder) => targets.map((target): [string, string] => [folder, target]));
const named = (imports: string[][]) => imports.map((pair) => pair.join(' -> '));

test('every folder of shared/ has its place among the layers', () => {
  const folders = readdirSync(join(ROOT, 'shared'), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(LAYERS.filter((layer) => /^shared\/./.test(layer)).sort()).toEqual(
    folders.map(({ name }) => `shared/${name}/`).sort(),
  );
});

test('a folder may import from those above it, and from none below', () => {
  const all = pairs(LAYERS, LAYERS);
  const isPortless = (folder: string) => /^shared\/(formats|sources|config)\//.test(folder);
  const skipsApp = (from: string, to: string) =>
    /^(cli|library)\//.test(from) && ![from, 'shared/app/', 'shared/base/'].includes(to);
  const wrong = all.filter(
    ([from, to]) =>
      LAYERS.indexOf(to) > LAYERS.indexOf(from) || (isPortless(from) && to === 'shared/store/') || skipsApp(from, to),
  );
  expect(refused(all)).toEqual(named(wrong));
});

test('within the engine too, a folder may import only from those above it', () => {
  const rows = read('docs/architecture.md').matchAll(/^\d\. `engine\/(\w+)\/`/gm);
  const folders = [...rows].map(([, name]) => `shared/engine/${name}/`);
  const found = readdirSync(join(ROOT, 'shared/engine')).map((name) => `shared/engine/${name}/`);
  expect(folders.toSorted()).toEqual(found.sort());
  const all = pairs(folders, [...folders, 'shared/app/']);
  const wrong = all.filter(([from, to]) => !folders.slice(0, folders.indexOf(from) + 1).includes(to));
  expect(refused(all)).toEqual(named(wrong));
});

test('the engine and what it builds on choose no back end', () => {
  const all = pairs(
    ['shared/net/', 'shared/output/', 'shared/engine/', 'shared/deliver/'],
    ['shared/store/backends/aws/', 'shared/store/backends/embedded/'],
  );
  expect(refused(all)).toEqual(named(all));
});

test('nothing outside sources/ knows a source type', () => {
  const engine = readdirSync(join(ROOT, 'shared/engine')).map((name) => `shared/engine/${name}/`);
  const all = pairs([...LAYERS, ...engine], ['shared/sources/feed/', 'shared/sources/site/walls/']);
  expect(refused(all)).toEqual(named(all.filter(([from]) => from !== 'shared/sources/')));
});

test('the CDK is for infra/, and AWS clients are for it and the AWS back end', () => {
  const [aws, sdk] = ['shared/store/backends/aws/', '@aws-sdk/client-s3'];
  const cdk = ['aws-cdk-lib', 'aws-cdk-lib/aws-s3', '@aws-cdk/toolkit-lib', 'constructs'];
  const all = pairs([...LAYERS, aws, 'shared/store/backends/embedded/'], [sdk, ...cdk]);
  expect(refused(all)).toEqual(named(all.filter(([from, to]) => from !== 'infra/' && !(from === aws && to === sdk))));
});

test('neither a handler nor the AWS back end imports SQLite', () => {
  const all = pairs(
    ['functions/', 'shared/store/backends/aws/'],
    ['shared/store/sqlite/', 'shared/store/backends/embedded/', 'better-sqlite3'],
  );
  expect(refused(all)).toEqual(named(all));
});

test('two files may not import each other, even for a type', () => {
  const file = (own: string, other: string) =>
    `import type { ${other} } from './${other}.js';\nexport interface ${own} { next: ${other} }`;
  const files = { 'cli/A.ts': file('A', 'B'), 'cli/B.ts': file('B', 'A'), 'cli/C.ts': file('C', 'A') };
  expect(breaking('noImportCycles', files)).toEqual(['cli/A.ts', 'cli/B.ts']);
});
