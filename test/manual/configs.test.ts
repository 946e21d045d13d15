import { generateKeyPairSync } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { stringifyJson } from '../../shared/base/records/json.js';
import { awsOptions } from '../../shared/config/aws.js';
import { loadConfigFile } from '../../shared/config/load.js';
import { SCHEMAS } from '../../shared/config/source-config.js';
import { site } from '../sources/site/read.js';
import { API, resolve } from '../support/config.js';
import { createProject } from '../support/project.js';
import { PAGES, readPage } from './pages.js';

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });

const SECRETS = {
  '${env:PASSWORD}': 'password',
  '${env:SERVICE_KEY}': privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  '${env:CA_PEM}': `${rootCertificates[0]}`,
  '${env:ORDERS_TOKEN}': 'token',
  '${env:PROXY_KEY}': 'proxy-key',
  '${env:GITHUB_TOKEN}': 'token',
  '${env:SLACK_WEBHOOK}': 'https://hooks.example/made-up',
  '${env:WAREHOUSE_URL}': 'postgres://db/shop',
};

/** A YAML block with no `sources` shows keys of a source, or else destinations or profiles. */
async function load(format: string, text: string) {
  const isPart = format === 'yaml' && !/^sources:/m.test(text);
  const project = createProject();
  const { destinations, profiles, ...keys } = isPart ? parse(text) : {};
  const whole = isPart ? stringify({ sources: { s: { ...API, ...keys } }, destinations, profiles }) : text;
  project.write(`weir.config.${format}`, whole);
  return resolve((await loadConfigFile(undefined, project.dir)).raw, SECRETS);
}

const configs = PAGES.flatMap(({ path, blocks }) => [
  ...blocks('yaml').map((text) => ({ path, format: 'yaml', text })),
  ...blocks('ts').flatMap((text) => (text.includes('defineConfig') ? [{ path, format: 'ts', text }] : [])),
]);

test('every config is valid', async () => {
  expect(configs.length).toBeGreaterThan(10);
  for (const { path, format, text } of configs)
    await expect(load(format, text), `${path}\n${text}`).resolves.toHaveProperty('sources');
});

test('a misspelt key would be found, in a whole config or in a part', async () => {
  await expect(load('yaml', 'sources: { s: { type: site, strat: [] } }')).rejects.toThrow('strat');
  await expect(load('yaml', 'health: { maxLog: 2h }')).rejects.toThrow('maxLog');
});

const SHARED_PAGES = {
  site: ['fields', 'walls', 'downloads'],
  api: ['paging', 'incremental'],
  ids: ['apis'],
  feed: [],
};

test.for([
  ['site', 'sites'],
  ['api', 'apis'],
  ['ids', 'ids'],
  ['feed', 'feeds'],
] as const)('each key of a source of type %s is in %s.md or a page that it shares', ([type, name]) => {
  const pages = ['config', name, ...SHARED_PAGES[type]].map((page) => readPage(`docs/${page}.md`));
  const named = pages
    .flatMap(({ spans, blocks }) => [...spans, ...blocks('yaml')])
    .flatMap((text) => text.split(/\W+/));
  expect(Object.keys(SCHEMAS[type].shape).filter((key) => !named.includes(key))).toEqual([]);
});

test('each key of `aws` is in deploying.md', () => {
  const { spans } = readPage('docs/deploying.md');
  expect(Object.keys(awsOptions.shape).filter((key) => !spans.includes(key))).toEqual([]);
});

test("the config in sites.md gives that page's record", async () => {
  const [[config], [html], [record]] = ['yaml', 'html', 'json'].map((kind) => readPage('docs/sites.md').blocks(kind));
  const { read } = await site(parse(config).sources.products);
  const { records } = await read('/p/1', html);
  expect(records.map(({ value }) => stringifyJson(value))).toEqual([record.trim()]);
});
