import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringifyJson } from '../../shared/base/records/json.js';
import { loadConfigFile } from '../../shared/config/load.js';
import { refusal } from '../support/config.js';
import { createProject } from '../support/project.js';
import { SAVED } from '../support/saved.js';

async function load(extension: string, content: string | Buffer, others: Record<string, string> = {}) {
  const project = createProject();
  project.write(`weir.config.${extension}`, content);
  for (const [name, text] of Object.entries(others)) project.write(name, text);
  return (await loadConfigFile(undefined, project.dir)).raw;
}

const CONFIG = { name: 'café', sources: { s: { start: ['a'] } } };

const TEXTS = {
  json: '{\n\t// a comment\n\t"name": "café",\n\t"sources": { "s": { "start": ["a",] } }, /* another */\n}\n',
  yaml: '---\nname: café # a comment\n\nsources:\n  s:\n    start:\t[a]\n',
  ts: "import { defineConfig } from '@weir-data/weir';\nconst name: string = 'café';\nexport default defineConfig({ name, sources: { s: { start: ['a'] } } });\n",
  js: "const { defineConfig } = require('@weir-data/weir');\nmodule.exports = defineConfig({ name: 'café', sources: { s: { start: ['a'] } } });\n",
};

describe.each(Object.entries(TEXTS))('.%s', (extension, text) => {
  test.each(Object.entries(SAVED))('saved with %s', async (_, save) => {
    expect(await load(extension, save(text))).toEqual(CONFIG);
  });

  test('may have its extension in capitals', async () => {
    const { dir, write } = createProject();
    expect((await loadConfigFile(write(`SHOP.${extension.toUpperCase()}`, text), dir)).raw).toEqual(CONFIG);
  });

  test('in an encoding that cannot be told is refused', async () => {
    expect(await refusal(load(extension, Buffer.from(text, 'latin1')))).toMatch(
      /^weir\.config\.\w+:[23]:\d+: this is not UTF-8/,
    );
  });
});

test.each([
  ['json', '{\n  "a": 1\n  "b": 2\n}', '3:3: expected a comma before this'],
  ['json', '{\n  "a": 1,\n  "a": 2\n}', '3:3: the key "a" is here twice; remove one'],
  ['json', "{ 'a': 1 }", '1:3: this is not JSON'],
  ['json', '```json\n{}\n```\n', '1:1: remove the ``` lines'],
  ['yaml', 'a: 1\na: 2\n', '2:1: this key is here twice'],
  ['yaml', 'a:\n\tb: 2\n', '2:1: YAML is indented with spaces'],
  ['yaml', 'a: 1\nschedule: */5 * * * *\n', 'put a value that starts with * or @ in quotes'],
  ['yaml', 'auth: { token: ${env:T} }\n', 'put ${...} in quotes'],
  ['yaml', 'a: 1\nb: *c\n', '2:4: no anchor of this name'],
  ['yaml', '\n', 'is empty'],
  ['ts', 'export default {\n  a: 1\n  b: 2\n};', '3:3: Expected "}"'],
  ['ts', 'export default {\n  a: 1,\n  a: 2\n};', '3:3: Duplicate key "a"'],
  ['ts', "import x from 'not-installed';\nexport default x;", '1:15: Could not resolve "not-installed"'],
  ['yaml', '```yaml\na: 1\n```\n', 'remove the ``` lines'],
  ['yaml', 'a:\u00a01\nb: 2\n', 'no-break space'],
  ['js', 'export const config = {};', 'exports no config'],
])('a fault in .%s is placed: %j', async (extension, text, expected) => {
  const message = await refusal(load(extension, text));
  expect(message).toContain(expected);
  expect(message).toMatch(/^weir\.config\./);
});

test('YAML anchors and merge keys work', async () => {
  expect(await load('yml', 'x-base: &base { a: 1, b: 1 }\ns: { <<: *base, b: 2 }\n')).toMatchObject({
    s: { a: 1, b: 2 },
  });
});

test('aliases of aliases cannot fill the memory', async () => {
  const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
  expect(await refusal(load('yaml', ['a0: &a0 x', ...levels].join('\n')))).toMatch(/alias/i);
});

test.each(['json', 'yaml'])('numbers in .%s keep their digits', async (extension) => {
  const raw = await load(extension, '{ "id": 12345678901234567891, "params": { "v": 2.0 }, "n": 2.0 }');
  expect(stringifyJson(raw as never)).toBe('{"id":12345678901234567891,"params":{"v":"2.0"},"n":2}');
});

test('a script imports files, packages and built-ins, and each file knows where it is', async () => {
  const raw = await load(
    'ts',
    "import { readFileSync } from 'node:fs';\nimport pkg from 'pkg';\nimport { folder } from './lib/part.js';\n" +
      "export default { pkg, folder, text: await Promise.resolve(readFileSync(new URL('a.txt', import.meta.url), 'utf8')) };",
    {
      'a.txt': 'text',
      'lib/part.ts': "import { basename } from 'node:path';\nexport const folder: string = basename(__dirname);",
      'node_modules/pkg/index.js': "module.exports = require('node:path').basename(__dirname);",
    },
  );
  expect(raw).toEqual({ pkg: 'pkg', folder: 'lib', text: 'text' });
});

test('a config is found by its file or its folder, and two or none is an error', async () => {
  const { dir, write } = createProject();
  expect(await refusal(loadConfigFile(undefined, dir))).toContain('`weir init`');
  expect(await refusal(loadConfigFile('gone.yaml', dir))).toBe('Cannot read gone.yaml: there is no such file');
  const file = write('sub/weir.config.json', '{}');
  expect(await loadConfigFile('sub', dir)).toEqual({ file, raw: {} });
  write('sub/weir.config.yaml', 'a: 1');
  expect(await refusal(loadConfigFile(undefined, join(dir, 'sub')))).toContain('weir.config.yaml and weir.config.json');
  expect((await loadConfigFile('sub/weir.config.yaml', dir)).raw).toEqual({ a: 1 });
});
