import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { withExactNumbers } from '../../functions/exact-numbers.js';
import { refuseLiteralCredentials } from '../../infra/bundle/literal-credentials.js';
import { openWeir } from '../../library/index.js';
import { openApp } from '../../shared/app/app.js';
import { openProject } from '../../shared/app/workspace/project.js';
import { stringifyJson } from '../../shared/base/records/json.js';
import { appendToBase } from '../../shared/config/base-url.js';
import { readSelection } from '../../shared/config/environment.js';
import { readYaml } from '../../shared/config/files/yaml.js';
import { selectConfig } from '../../shared/config/selection.js';
import { API, refusal, resolve, SITE } from '../support/config.js';
import { serve } from '../support/origin.js';
import { createProject } from '../support/project.js';

type Given = { profile?: string; vars?: Record<string, unknown>; env?: Record<string, string> };

const select = (raw: unknown, { env = {}, ...given }: Given = {}, file = 'weir.yaml') => ({
  file,
  ...selectConfig(raw, file, { ...given, env: (name) => env[name] }),
});
const load = async (raw: unknown, given?: Given) => openProject(select(raw, given)).resolve();
const withParams = (params: object, rest = {}) => ({
  ...rest,
  sources: { s: { ...API, request: { ...API.request, params } } },
});
const paramsOf = async (raw: unknown, given?: Given) =>
  ((await load(raw, given)).sources.s as { request: { params: never } }).request.params;

describe('variables', () => {
  test('alone they keep their type, and they may be made of each other', async () => {
    const vars = { n: 5, tags: ['a', '${var:n}'], label: 'n=${var:n}' };
    const params = { n: '${var:n}', tags: '${var:tags}', label: '${var:label}!', text: '$${var:n}' };
    expect(await paramsOf(withParams(params, { vars }))).toEqual({
      n: 5,
      tags: ['a', 5],
      label: 'n=5!',
      text: '${var:n}',
    });
  });

  test('numbers keep their digits, also through the JSON of a deployed config', async () => {
    const raw = readYaml('vars: { id: 9007199254740993, version: 1.10 }', 'weir.yaml') as object;
    const selected = select(withParams({ id: '${var:id}', path: 'v${var:version}' }, raw));
    const deployed = withExactNumbers(JSON.parse(JSON.stringify(selected.raw)));
    expect(stringifyJson(await paramsOf(deployed))).toBe('{"id":9007199254740993,"path":"v1.10"}');
  });

  test('a given value takes the declared type, and is never read as a reference', async () => {
    const params = { n: '${var:n}', on: '${var:on}', list: '${var:list}', text: '${var:text}', new: '${var:new}' };
    const raw = withParams(params, { vars: { n: 1, on: true, list: [], text: 'a' } });
    const vars = { n: '7', on: 'false', list: '["x"]', text: '${env:HOME}', new: '007' };
    expect(await paramsOf(raw, { vars })).toEqual({ n: 7, on: false, list: ['x'], text: '${env:HOME}', new: '007' });
  });

  test.for([
    [{}, { a: 'eu', b: '', c: 'x' }],
    [{ A: '' }, { a: 'eu', b: '', c: 'x' }],
    [
      { A: 'us', B: '${env:A}' },
      { a: 'us', b: '${env:A}', c: '${env:A}' },
    ],
  ])('a default stands in for what %j lacks', async ([env, expected]) => {
    const params = { a: '${env:A:-eu}', b: '${var:b}', c: '${env:B:-${var:x}}' };
    expect(await paramsOf(withParams(params, { vars: { b: '${env:B:-}', x: 'x' } }), { env })).toEqual(expected);
  });

  test('a plain value is not masked, and a credential that passes through `vars` is', async () => {
    const env = { REGION: 'europe-west', KEY: 'a-rapid-key', BOT_TOKEN: 'a-bot-token', SIGN: 'a-signing-value' };
    const raw = {
      vars: { region: '${env:REGION}', key: '${env:KEY}', bot: '${env:BOT_TOKEN}', sign: '${env:SIGN}' },
      secrets: { sign: '${env:SIGN}' },
      sources: { s: { ...API, headers: { 'x-region': '${var:region}', 'x-rapidapi-key': '${var:key}' } } },
    };
    const { redactor } = await load(raw, { env });
    const masked = 'europe-west ${env:KEY} ${env:BOT_TOKEN} ${env:SIGN}';
    expect([redactor.text, redactor.data].map((mask) => mask(Object.values(env).join(' ')))).toEqual([masked, masked]);
    const selected = select(raw, { env });
    expect(JSON.stringify(selected)).not.toMatch(/a-rapid-key|a-bot-token|a-signing-value/);
    expect(openProject(selected).outline.secrets.map(({ name }) => name)).toEqual(['KEY', 'BOT_TOKEN', 'SIGN']);
  });

  const doubling = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`v${n + 1}`, `\${var:v${n}}`.repeat(2)]));

  test.for([
    [{ region: 'eu' }, '${var:regoin}', {}, 'params.p: there is no variable "regoin" in vars; did you mean "region"?'],
    [{ region: 'eu' }, '${vars.region}', {}, 'for a variable, write ${var:region}'],
    [{ region: 'eu' }, '', { regoin: 'us' }, 'there is no variable "regoin"; did you mean "region"?'],
    [{ day: null }, '${var:day}', {}, 'or with --var day=VALUE'],
    [{ list: [] }, 'a${var:list}', {}, 'it must stand alone'],
    [{ list: [] }, '', { list: 'a,b' }, 'give it as JSON'],
    [{ a: '${var:b}', b: '${var:a}' }, '', {}, 'it refers to itself: a -> b -> a'],
    [{ v0: 'x', ...doubling }, '', {}, 'a variable holds 1MB at most'],
    [{ a: '${env:UNSET}' }, '', {}, 'vars.a: ${env:UNSET} is not set'],
    [{}, '${env:A-b}', {}, 'write a default as ${env:NAME:-default}'],
  ] as const)('refusal %#', async ([vars, p, given, message]) => {
    expect(await refusal(load(withParams({ p }, { vars }), { vars: given }))).toContain(message);
  });

  test('a change of `vars` is a change of the hooks, and a new secret is not', async () => {
    const raw = {
      vars: { a: 1 },
      secrets: { k: '${env:K}' },
      sources: { s: { ...API, hooks: { record: () => null } } },
    };
    const digest = async (a: number, K: string) => (await load(raw, { vars: { a }, env: { K } })).sources.s.hooksDigest;
    expect(await digest(1, 'new')).toBe(await digest(1, 'old'));
    expect(await digest(2, 'old')).not.toBe(await digest(1, 'old'));
  });
});

describe('profiles', () => {
  test('one is merged over the config', async () => {
    const raw = {
      vars: { type: 'a', other: 'b' },
      defaults: { type: 'site', rate: '1/s', schedule: 'every 1h', headers: { a: '${var:type}${var:other}' } },
      sources: { s: { start: SITE.start, schedule: 'every 2h', concurrency: 3 }, gone: SITE },
      profiles: {
        dev: {
          vars: { type: 'x' },
          defaults: { type: 'site', rate: '9/s' },
          sources: { s: { type: 'site', schedule: null }, gone: null, extra: API },
        },
      },
    };
    const { sources } = await load(raw, { profile: 'dev' });
    expect(Object.keys(sources)).toEqual(['s', 'extra']);
    expect(sources.s).toMatchObject({ rate: 9, concurrency: 3, headers: { a: 'xb' } });
    expect(sources.s.schedule).toBeUndefined();
    expect((await load(raw)).sources.s).toMatchObject({ rate: 1, headers: { a: 'ab' } });
  });

  test.for([
    ['dev', {}, null, { stage: 'dev' }],
    ['prod', { bucket: 'lake' }, {}, { stage: 'prod', prefix: '' }],
    [
      'my_dev',
      { stage: 'live', bucket: 'lake', prefix: 'raw' },
      {},
      { stage: 'my-dev', prefix: 'raw/profiles/my_dev/' },
    ],
    ['dev', { bucket: 'lake' }, { aws: { stage: 'qa', prefix: 'qa' } }, { stage: 'qa', prefix: 'qa/' }],
    ['dev', { stage: '${var:stage}' }, { vars: { stage: 'qa' } }, { stage: 'qa' }],
    ['dev', { stage: '${var:stage}' }, {}, { stage: 'dev' }],
  ] as const)("%s over %j deploys beside the main config's stack", async ([profile, aws, own, expected]) => {
    const raw = { aws, vars: { stage: 'live' }, profiles: { [profile]: own }, sources: { s: API } };
    expect((await load(raw, { profile })).aws).toMatchObject(expected);
  });

  test.for([
    [{}, 'raw_dev'],
    [{ vars: { file: 'dev.duckdb' } }, 'raw'],
    [{ destinations: { d: { schema: 'raw' } } }, 'raw'],
    [{ destinations: { d: null } }, undefined],
  ] as const)("%j loads into the schema %s, and not into the main config's tables", ([dev, schema]) => {
    const destinations = { d: { type: 'duckdb', path: '${var:file}', schema: 'raw' } };
    const raw = { vars: { file: 'shop.duckdb' }, destinations, profiles: { dev }, sources: { s: API } };
    expect(openProject(select(raw, { profile: 'dev' })).outline.destinations.d?.schema).toBe(schema);
  });

  test('a mistake is found in one that is not in use', async () => {
    const check = (dev: object) => openApp({ config: { profiles: { dev }, sources: { s: API } } }).check();
    expect(await refusal(check({ varz: {} }))).toContain('profiles.dev.varz: unknown key; did you mean "vars"?');
    expect(await refusal(check({ defaults: { rate: 'fast' } }))).toContain('(profile dev): defaults.rate: expected');
    await check({ name: '${env:UNSET_NAME}', vars: { day: null }, defaults: { headers: { day: '${var:day}' } } });
  });

  test('a deploy refuses a credential wherever the code would hold it', () => {
    const deploy = (rest: object, file: string, env = {}) =>
      refuseLiteralCredentials(select({ sources: { s: API }, ...rest }, { env }, file));
    const auth = (token: string) => ({ defaults: { auth: { type: 'bearer', token } } });
    expect(() => deploy({ secrets: { key: 'abc' } }, 'weir.yaml')).toThrow('secrets.key');
    expect(() => deploy({ vars: { t: 'abc' }, ...auth('${var:t}') }, 'weir.yaml')).toThrow('auth.token');
    expect(() => deploy({ profiles: { dev: auth('abc') } }, 'weir.ts')).toThrow('auth.token (profile dev)');
    expect(() => deploy(auth('${env:T:-abc}'), 'weir.ts', { T: 'real' })).toThrow('auth.token');
    deploy({ profiles: { dev: auth('abc') } }, 'weir.yaml');
    deploy({ vars: { t: '${env:T}' }, ...auth('${var:t}') }, 'weir.ts', { T: 'real' });
  });
});

describe('baseUrl', () => {
  test.for([
    ['https://a.example/v1', '/orgs', 'https://a.example/v1/orgs'],
    ['https://a.example/v1/', 'orgs/{id}/', 'https://a.example/v1/orgs/{id}/'],
    ['https://a.example/v1?v=2', '/orgs?a=1', 'https://a.example/v1/orgs?v=2&a=1'],
    ['https://a.example/v1', '?a=1', 'https://a.example/v1?a=1'],
  ])('%s and %s', ([base, relative, whole]) => expect(appendToBase(base, relative)).toBe(whole));

  test('it may be a secret, reaches each type, and leaves a whole URL alone', async () => {
    const raw = {
      defaults: { baseUrl: '${env:BASE}' },
      sources: {
        api: { type: 'api', request: { url: '/a?api_key=a-written-key' } },
        feed: { type: 'feed', url: 'feed.xml' },
        site: { type: 'site', start: ['/', 'https://b.example/'] },
      },
    };
    const { sources, redactor } = await load(raw, { env: { BASE: 'https://a.example/v1/' } });
    expect(sources).toMatchObject({
      api: { request: { url: 'https://a.example/v1/a?api_key=a-written-key' } },
      feed: { url: 'https://a.example/v1/feed.xml' },
      site: { start: ['https://a.example/v1/', 'https://b.example/'] },
    });
    expect(redactor.data('a-written-key')).toBe('[redacted]');
    expect(await refusal(load(raw, { env: { BASE: 'a.example' } }))).toMatch(/^weir.yaml: defaults.baseUrl: expected/);
  });
});

describe('env files', () => {
  const text = '\ufeffA=1\r\n  # a comment\r\n  \r\nexport B = "two\r\nlines" # why\r\nC=file\r\nWEIR_PROFILE=dev\r\n';

  test.for(['utf8', 'utf16le'] as const)('as an editor saves them in %s', async (encoding) => {
    const project = createProject();
    project.write('.env', Buffer.from(text, encoding));
    project.write('.env.dev', 'A=dev');
    vi.stubEnv('C', 'process');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { profile, env } = await readSelection(project.dir, {});
    expect([profile, ...['A', 'B', 'C'].map((name) => env?.(name))]).toEqual(['dev', 'dev', 'two\nlines', 'process']);
    expect(process.env.B).toBeUndefined();
  });

  test('named files replace `.env` and must exist, and a folder named `.env` is none', async () => {
    const project = createProject();
    project.write('.env/bin/python', '');
    await readSelection(project.dir, {});
    const envFile = [project.write('a.env', 'A=1\nB=1'), project.write('b.env', 'B=2')];
    const { env } = await readSelection(project.dir, { envFile });
    expect([env?.('A'), env?.('B')]).toEqual(['1', '2']);
    expect(await refusal(readSelection(project.dir, { envFile: 'gone.env' }))).toContain('Cannot read gone.env');
    expect(await refusal(readSelection(project.dir, { profile: '../x' }))).toContain("a profile's name is");
  });
});

test("a program's hooks get the profile's variables and its secrets, which no row keeps", async () => {
  const origin = await serve((request, response) =>
    response.end(`[{"id":9007199254740993,"seen":"${request.headers.sign}"}]`),
  );
  const project = createProject();
  const weir = await openWeir({
    dir: `${project.dir}/.weir`,
    profile: 'dev',
    envFile: project.write('keys.env', 'SIGN=a-signing-value'),
    config: {
      vars: { region: 'live' },
      secrets: { sign: '${env:SIGN}' },
      profiles: { dev: { vars: { region: 'dev' } } },
      sources: {
        s: {
          type: 'api',
          request: { url: origin.url },
          hooks: {
            request(request, { vars, secrets }) {
              request.headers.sign = `${vars.region}:${secrets.sign}`;
            },
            parse: ({ text }, { parseJson }) => parseJson(text),
          },
        },
      },
    },
  });
  await weir.run('s');
  expect(project.rows('s', '.weir/profiles/dev')).toMatchObject([
    { seen: 'dev:${env:SIGN}', _weir: { key: '9007199254740993' } },
  ]);
});

test('among many keys, an unknown one gets only the nearest', async () => {
  const message = await refusal(resolve({ sources: { s: { ...API, pagination_kind: 1, timeLimit: 1 } } }));
  expect(message).toContain('timeLimit: unknown key; the nearest is "timeout"');
  expect(message).not.toContain('maxBodySize');
});
