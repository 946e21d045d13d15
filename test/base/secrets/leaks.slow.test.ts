// The table and the link lists keep URLs as they must be requested, so only they may hold a secret that was in one.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { App } from 'aws-cdk-lib';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fetcherHandler } from '../../../functions/fetcher.js';
import { handler as schedule } from '../../../functions/scheduler.js';
import { buildProject } from '../../../infra/bundle/project.js';
import { addStack } from '../../../infra/constructs/stack.js';
import { termsOf } from '../../../infra/deploy/canary/terms.js';
import { resolveConfig } from '../../../shared/config/config.js';
import { listRuns } from '../../../shared/engine/state/run-history.js';
import { ENVIRONMENT } from '../../../shared/store/backends/aws/layout.js';
import { DATABASE_FILE } from '../../../shared/store/backends/embedded/layout.js';
import { deploy } from '../../functions/deployment.js';
import { scratch } from '../../infra/support/scratch.js';
import { useEmulators } from '../../support/emulators.js';
import { faultProxy, jsonReply } from '../../support/fault-proxy.js';
import { lambdaContext, poll } from '../../support/poller.js';
import { createProject } from '../../support/project.js';
import { answerSecrets } from '../../support/secret-server.js';
import { collect, embeddedStore } from '../../support/stores.js';
import { carelessServers, ENV, STORED } from './careless-servers.js';
import { ALL_KINDS, leaksIn, SECRETS, secretsIn } from './planted.js';

type Places = [name: string, content: Buffer | string][];

const KEPT_URL = /^(path|feed|query|keyParam) in (weir\.db|PutItem|\S* ?\S*\blinks\/)/;

const endpoints = useEmulators();

// The logger reads its level as it loads.
vi.hoisted(() => vi.stubEnv('POWERTOOLS_LOG_LEVEL', 'DEBUG'));

function filesIn(folder: string): Places {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => statSync(join(folder, name)).isFile())
    .map((name) => [name, readFileSync(join(folder, name))]);
}

/** `wanted` proves that each kind of place was there to be searched. */
function expectClean(places: Places, wanted: RegExp[]): void {
  const names = places.filter(([, content]) => content.length > 0).map(([name]) => name);
  expect(wanted.filter((pattern) => !names.some((name) => pattern.test(name)))).toEqual([]);
  expect(leaksIn(places).filter((leak) => !KEPT_URL.test(leak))).toEqual([]);
}

test('the search finds a secret, however it is written', () => {
  const { header } = SECRETS;
  const forms = [header, encodeURIComponent(header), header.slice(0, 12), gzipSync(header)];
  for (const form of [...forms, ...['', 'a', 'ab'].map((before) => btoa(before + header))])
    expect(leaksIn([['here', form]])).toEqual([expect.stringContaining('header in here')]);
});

test('on a laptop, no file, message or command shows a secret', async () => {
  const { config, heard } = await carelessServers();
  const { url } = answerSecrets(await faultProxy(endpoints), STORED);
  const project = createProject(config, { ...ENV, AWS_ENDPOINT_URL: url, WEIR_DEBUG: '1' });
  const root = join(project.dir, '.weir');
  await embeddedStore(root).table.read([{ pk: 'any', sk: 'row' }]);
  const db = new Database(join(root, DATABASE_FILE));
  db.exec(`CREATE TABLE sent (queue, body);
    CREATE TRIGGER keep AFTER INSERT ON messages BEGIN INSERT INTO sent VALUES (new.queue, new.body); END`);

  const shown = async (command: string): Promise<Places[number]> => {
    const { code, stdout, stderr } = await project.start(...command.split(' ')).done;
    expect([0, 1, 3], stderr).toContain(code);
    return [`weir ${command}`, stdout + stderr];
  };
  const places = [await shown('run')];
  expect(secretsIn(heard())).toEqual(ALL_KINDS);
  const commands = ['failed --json', 'status --json', 'preview fields', 'replay query'];
  places.push(...(await Promise.all(commands.map(shown))));
  const sent = db.prepare<[], { queue: string; body: string }>('SELECT * FROM sent').all();
  db.close();
  places.push(...sent.map(({ queue, body }): Places[number] => [`queue ${queue}`, body]));
  places.push(...filesIn(root));

  expectClean(places, [/^data\/oauth2/, /^commits\//, /^archive\//, /^queue work/, /^queue dead/, /^weir\.db/]);
  expect(project.rows('bearer')[0].echo).toContain('Bearer ${secret:shop/bearer}');
});

test('on AWS, no object, message, event, summary or log line holds a secret', async () => {
  const { config, heard } = await carelessServers();
  const { store, proxy, logs } = await deploy(endpoints);
  const copied = Object.entries(ENV).map(([name, value]) => [`/env/${name}`, value]);
  answerSecrets(proxy, { ...STORED, ...Object.fromEntries(copied) });
  proxy.inject('PutEvents', ({ input }) => jsonReply({ Entries: input.Entries.map(() => ({ EventId: '1' })) }), 1000);
  vi.stubEnv(ENVIRONMENT.envPrefix, '/env');
  vi.stubEnv(ENVIRONMENT.eventBus, 'default');
  vi.stubEnv(ENVIRONMENT.stack, 'test');
  const handler = fetcherHandler(config);
  const stop = poll(store.queue, [(event) => handler(event, lambdaContext())], { batchSize: 10 });

  const sources = Object.keys(config.sources);
  for (const source of sources) await schedule({ source, time: '2026-12-25T02:00:00Z' });
  const finished = () =>
    proxy.calls.filter(({ operation, body }) => operation === 'PutEvents' && body.includes('Run Finished'));
  await vi.waitUntil(() => finished().length >= sources.length, { timeout: 170_000 });
  await stop();
  const runs = await Promise.all(sources.map((source) => collect(listRuns(store, source))));
  expect(secretsIn(heard())).toEqual(ALL_KINDS);

  const written = proxy.calls
    .filter(({ operation }) => /^(SendMessage|PutObject|PutItem|PutEvents)/.test(operation))
    .map(({ operation, url, input, body }): Places[number] => [`${operation} ${input.QueueUrl ?? url.pathname}`, body]);
  expectClean(
    [...written, ['summaries', JSON.stringify(runs)], ['log', JSON.stringify(logs)]],
    [/pending\/oauth2/, /staging\//, /commits\//, /archive\//, /^Send.*\w$/, /^Send.*-dead$/, /^PutEvents/, /^PutItem/],
  );
  expect(logs.map(({ level }) => level)).toEqual(expect.arrayContaining(['DEBUG', 'WARN']));
});

test('no template or bundle holds a secret', async () => {
  const { config: raw } = await carelessServers();
  for (const [name, value] of Object.entries(ENV)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  // As `weir deploy` does it, which has every secret at hand.
  const file = { file: 'weir.config.json', raw };
  const values: Record<string, string> = { ...ENV, ...STORED };
  const terms = await termsOf(file, await resolveConfig(raw, { ...file, lookup: async ({ name }) => values[name] }));
  const release = { terms, env: { path: '/env', names: Object.keys(ENV) } };
  const app = new App({ outdir: scratch() });
  addStack(app, { project: await buildProject(file, scratch()), release }, {});
  vi.stubEnv('CDK_VALIDATION', 'false');
  const files = filesIn(app.synth().directory);
  expectClean(files, [/\.template\.json$/, /^asset\..*index\.mjs$/]);
  expect(files.some(([name, content]) => /^asset/.test(name) && content.includes('${env:PLANTED_header}'))).toBe(true);
});
