import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { stringifyJson } from '../../shared/records/json.js';
import { site } from './read.js';

const manual = readFileSync(new URL('../../docs/sites.md', import.meta.url), 'utf8');
const block = (language: string) => manual.split(`\`\`\`${language}\n`)[1].split('\n```')[0];

test("the manual's config gives the manual's record", async () => {
  const { read } = await site(parse(block('yaml')).sources.products);
  const { records } = await read('/p/1', block('html'));
  expect(records.map(({ value }) => stringifyJson(value))).toEqual([block('json')]);
});
