import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { outlineConfig } from '../../shared/config/config.js';
import { configJsonSchema } from '../../shared/config/json-schema.js';
import { PAGES } from '../manual/pages.js';
import { API, SITE } from '../support/config.js';
import { createProject } from '../support/project.js';

const text = `${JSON.stringify(configJsonSchema(), null, 2)}\n`;
const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(text));
const faults = (config: unknown) => (validate(config) ? [] : validate.errors);
const read = (path: string | URL) => readFileSync(path, 'utf8');
const filesIn = (folder: string, ending: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name}`);

// After a change that is meant, `npm run api:update` writes the file again.
test('schemas/config.json is current', () => expect(text).toMatchFileSnapshot('../../schemas/config.json'));

test('the examples fit it, and so do the configs in the manual', () => {
  const blocks = PAGES.flatMap((page) => page.blocks('yaml'));
  const configs = [...filesIn('examples', '.yaml').map(read), ...blocks].filter((yaml) => /^sources:/m.test(yaml));
  expect(configs.length).toBeGreaterThan(8);
  for (const yaml of configs) expect(faults(parse(yaml, { merge: true })), yaml).toEqual([]);
});

test.for(['yaml', 'json'])('the .%s starter points at it, and fits it', async (format) => {
  const project = createProject();
  await project.ok('init', '--format', format);
  const starter = read(`${project.dir}/weir.config.${format}`);
  const [, place] = /^(?:# yaml-language-server: \$schema=| {2}"\$schema": ")([^"\n]+)/m.exec(starter) ?? [];
  expect(JSON.parse(read(new URL(place))).title).toBe('Weir config');
  expect(faults(parse(starter))).toEqual([]);
});

test('in a project that depends on Weir, the starter points there by a relative path', async () => {
  const project = createProject();
  project.write('node_modules/@weir-data/weir/schemas/config.json', '{}');
  await project.ok('init', '--config', 'jobs/shop/weir.config.json');
  expect(JSON.parse(read(`${project.dir}/jobs/shop/weir.config.json`)).$schema).toBe(
    '../../node_modules/@weir-data/weir/schemas/config.json',
  );
});

const only = (source: object, rest = {}) => ({ sources: { s: source }, ...rest });

test.for(
  Object.entries({
    'a type from defaults': only({ start: SITE.start }, { defaults: { type: 'site' } }),
    'defaults of two types': only(SITE, { defaults: { follow: false, records: 'data' } }),
    'a mapping that defaults begin': only({ ...API, auth: { token: 't' } }, { defaults: { auth: { type: 'bearer' } } }),
    'a default taken away': only(
      { ...SITE, schedule: null, retry: { tiers: null }, headers: { a: null } },
      { defaults: { schedule: 'every 1h', retry: { tiers: [] }, headers: { a: 'b' } } },
    ),
    'references for a choice and a number': only({ ...SITE, priority: '${env:P}', concurrency: '${env:N}' }),
    'anchors and empty headings': only(SITE, { 'x-common': { a: 1 }, aws: null, defaults: null }),
    'fields within fields': only({ ...SITE, extract: [{ fields: { a: { css: 'a', fields: { b: 'b' } } } }] }),
  }),
)('it allows %s, as Weir does', ([, config]) => {
  outlineConfig(config, { file: 'weir.yaml' });
  expect(faults(config)).toEqual([]);
});

test.for(
  Object.entries({
    'no sources': { name: 'shop' },
    'a misspelt key': only({ ...SITE, concurency: 2 }),
    'a misspelt default': only(SITE, { defaults: { rat: '5/s' } }),
    'a misspelt key of aws': only(SITE, { aws: { regoin: 'eu-west-1' } }),
    'a key of another type': only({ ...API, follow: true }),
    'a key of another paginator': only({ ...API, paginate: { type: 'link', param: 'p' } }),
    'an unknown choice': only({ ...SITE, priority: 'urgent' }),
    'a number for a duration': only({ ...SITE, timeout: 30 }),
    'a misspelt key of an inner field': only({ ...SITE, extract: [{ fields: { a: { fields: { b: { cs: 'b' } } } } }] }),
  }),
)('it refuses %s, as Weir does', ([, config]) => {
  expect(() => outlineConfig(config, { file: 'weir.yaml' })).toThrow('weir.yaml');
  expect(faults(config)).not.toEqual([]);
});
