import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../infra/support/weir-command.js';
import { scratchFolder } from '../support/stores.js';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const COMMENT = String.raw`/\*\*(?:(?!\*/)[^])*\*/\n`;

/** Each export of an entry file, with the doc comment that stands before the export or before its declaration. */
function docsOf(entry: string): [string, string][] {
  const text = read(entry);
  const declared = (source: string, name: string) =>
    new RegExp(`(${COMMENT})export (?:async )?(?:interface|type|class|function|const) ${name}\\b`).exec(source)?.[1];
  const lists = text.matchAll(new RegExp(`(${COMMENT})?export (?:type )?\\{([^}]*)\\} from '(.*)\\.js'`, 'g'));
  const listed = [...lists].flatMap(([, comment, names, from]) =>
    (names.replaceAll('type ', '').match(/\w+/g) ?? []).map((name): [string, string] => [
      name,
      declared(read(join(dirname(entry), `${from}.ts`)), name) ?? comment ?? '',
    ]),
  );
  const own = text.match(/(?<=^export (?:async )?(?:interface|type|class|function|const) )\w+/gm) ?? [];
  return [...listed, ...own.map((name): [string, string] => [name, declared(text, name) ?? ''])];
}

const EXAMPLES = ['library/index.ts', 'infra/index.ts']
  .flatMap(docsOf)
  .map(([name, comment]) => ({
    name,
    code: /@example\n```ts\n([^`]|`(?!``))*/.exec(comment.replace(/^ \* ?/gm, ''))?.[0],
  }))
  .map(({ name, code = '' }) => ({ name, code: code.replace('@example\n```ts\n', '') }));

test('every public export has an example that uses it', () => {
  expect(EXAMPLES.map(({ name }) => name)).toEqual(expect.arrayContaining(['openWeir', 'RunSummary', 'Weir']));
  const unused = EXAMPLES.filter(
    ({ name, code }) => !new RegExp(`\\b${name}\\b`).test(code.replace(/^import .*/gm, '')),
  );
  expect(unused.map(({ name }) => name)).toEqual([]);
});

test('every member of the library is documented', () => {
  expect(read('library/weir.api.md').match(/\(undocumented\)\n.*/g) ?? []).toEqual([]);
});

test('the examples compile against the built package', () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'node_modules/@weir-data'), { recursive: true });
  symlinkSync(ROOT, join(folder, 'node_modules/@weir-data/weir'));
  for (const name of ['@types', 'aws-cdk-lib'])
    symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name));
  for (const [index, { name, code }] of EXAMPLES.entries()) writeFileSync(join(folder, `${index}-${name}.mts`), code);
  const compilerOptions = { module: 'nodenext', target: 'es2023', types: ['node'], strict: true, skipLibCheck: true };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const { stdout, status } = spawnSync(process.execPath, [tsc, '-p', folder, '--noEmit'], { encoding: 'utf8' });
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
}, 120_000);
