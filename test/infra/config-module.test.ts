import { readFileSync } from 'node:fs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { writeConfigModule } from '../../infra/bundle/config-module.js';
import { refuseLiteralCredentials } from '../../infra/bundle/literal-credentials.js';
import { UsageError } from '../../shared/base/errors.js';
import { loadConfigFile } from '../../shared/config/load.js';
import { SITE, scratch } from './support/scratch.js';
import { runNode } from './support/weir-command.js';

afterEach(() => vi.unstubAllEnvs());

async function moduleOf(files: Record<string, string | object>) {
  return writeConfigModule(await loadConfigFile(undefined, scratch(files)), scratch());
}

/** What an expression over the bundled `config` gives in a process that has no variables. */
async function evaluate(file: string, expression: string) {
  const code = `import config from ${JSON.stringify(file)}; console.log(JSON.stringify(${expression}))`;
  const { stdout, stderr } = await runNode(['--input-type=module', '--eval', code], scratch(), {});
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

const script = (source: string, { head = '', aws = '{}' } = {}) => ({
  'weir.config.ts': `${head}\nexport default { aws: ${aws}, sources: { a: { ...${JSON.stringify(SITE)}, ${source} } } };`,
});

describe('the bundled config', () => {
  const config = { sources: { a: { ...SITE, headers: { 'x-note': 'a "b" ${ssm:/note} \\ \u2028' } } } };
  const json = JSON.stringify(config);

  test.each([
    ['weir.config.json', json],
    ['weir.config.yaml', `# a remark\nx-unused: &spare a remark\n${json.slice(1, -1).replace('":', '": ')}`],
    ['weir.config.js', `// a remark\nexport default ${json}`],
    ['weir.config.cjs', `/*! a remark */\nmodule.exports = ${json}`],
    [
      'weir.config.ts',
      `\ufeffimport { defineConfig } from '@weir-data/weir';\r\nexport default defineConfig(${json});`,
    ],
  ])('is what %s says, without its remarks', async (name, text) => {
    const file = await moduleOf({ [name]: text });
    expect(await evaluate(file, 'config')).toEqual(config);
    expect(readFileSync(file, 'utf8')).not.toContain('a remark');
  });

  test('has its hooks, with the files and packages that they import', async () => {
    const head = "import { shout } from './lib/shout.js'; import mark from 'mark';";
    const file = await moduleOf({
      ...script('hooks: { record: ({ t }: { t: string }) => ({ t: mark(shout(t)) }) }', { head }),
      'lib/shout.ts': 'export const shout = (text: string): string => text.toUpperCase();',
      'node_modules/mark/index.js':
        "module.exports = (text) => text + require('path').sep + (process.env.MARK ?? '!');",
    });
    expect(await evaluate(file, "config.sources.a.hooks.record({ t: 'hi' })")).toEqual({ t: 'HI/!' });
  });

  test.for(['json', 'ts'])('a .%s one has the profile and variables of its deploy, and no secret', async (ending) => {
    const written = JSON.stringify({
      vars: { a: '${env:PLAIN}', b: 'main', c: 'main', d: '${env:UNSET:-default}' },
      secrets: { key: '${env:SIGN:-}' },
      profiles: { dev: { vars: { b: 'dev' } } },
      sources: { a: { ...SITE, headers: { all: '${var:a} ${var:b} ${var:c} ${var:d}' } } },
    });
    const folder = scratch({ [`weir.config.${ending}`]: ending === 'ts' ? `export default ${written}` : written });
    const env = (name: string) => ({ PLAIN: 'plain', SIGN: 'a-signing-value' })[name];
    const loaded = await loadConfigFile(undefined, folder, { profile: 'dev', vars: { c: 'flag' }, env });
    const file = await writeConfigModule(loaded, scratch());
    expect(await evaluate(file, '[config.aws.stage, config.sources.a.headers.all, config.secrets.key]')).toEqual([
      'dev',
      'plain dev flag default',
      '${env:SIGN}',
    ]);
    expect(readFileSync(file, 'utf8')).not.toContain('a-signing-value');
  });

  test('takes the variables of aws.publicEnv along, and no other', async () => {
    vi.stubEnv('TEAM', 'data');
    vi.stubEnv('OTHER', 'other-value');
    const source =
      '/* process.env.OTHER */ hooks: { record: () => ({ team: process.env.TEAM, no: process.env.UNSET }) }';
    const file = await moduleOf(
      script(source, { aws: "{ stage: process.env['TEAM'], publicEnv: ['TEAM', 'UNSET'] }" }),
    );
    expect(await evaluate(file, '[config.aws.stage, config.sources.a.hooks.record()]')).toEqual([
      'data',
      { team: 'data' },
    ]);
    expect(readFileSync(file, 'utf8')).not.toContain('other-value');
  });
});

describe('a config that would differ on Lambda', () => {
  const hook = (value: string) => `hooks: { record: () => ({ value: ${value} }) }`;
  const note = (value: string) => `headers: { 'x-note': ${value} }`;
  const fs = "import { readFileSync } from 'node:fs';";

  test.each([
    ['a variable in a value', script(note('process.env.PLANTED')), 'reads process.env.PLANTED'],
    ['a variable in a hook', script(hook("process.env['PLANTED']")), 'aws.publicEnv'],
    ['a computed name', script(hook('process.env[String(1)]')), 'reads process.env,'],
    [
      'an imported env',
      script(hook('env.PLANTED'), { head: "import { env } from 'node:process';" }),
      'reads process.env,',
    ],
    ['a destructured env', script(hook('env.PLANTED'), { head: 'const { env } = process;' }), 'reads process.env,'],
    [
      'a variable in an imported file',
      {
        ...script(hook('key'), { head: "import { key } from './key.js';" }),
        'key.ts': 'export const key = process.env.PLANTED;',
      },
      'key.ts reads process.env.PLANTED',
    ],
    [
      'a variable that a package reads',
      {
        ...script(note('key'), { head: "import key from 'key';" }),
        'node_modules/key/index.js': 'module.exports = process.env.PLANTED;',
      },
      'sources.a.headers.x-note would be different',
    ],
    ['the clock', script(note('String(process.hrtime.bigint())')), 'sources.a.headers.x-note would be different'],
    [
      'a file beside it',
      { ...script(note("readFileSync(new URL('note.txt', import.meta.url), 'utf8')"), { head: fs }), 'note.txt': 'x' },
      'would not load on Lambda (Error: ENOENT',
    ],
  ])('is refused for %s', async (_, files, message) => {
    vi.stubEnv('PLANTED', 'planted-value');
    const error = await moduleOf(files).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain('planted-value');
  });
});

describe('a credential', () => {
  const check = (source: object) => () => refuseLiteralCredentials({ file: 'f', raw: { sources: { auth: source } } });

  test.each([
    ['auth.token', { auth: { type: 'bearer', token: 'hunter2' } }],
    ['auth.password', { auth: { type: 'basic', username: 'me', password: 'hunter2' } }],
    ['auth.username', { auth: { type: 'basic', username: 'hunter2', password: '' } }],
    ['auth.clientSecret', { auth: { type: 'oauth2', clientId: 'me', clientSecret: 'hunter2' } }],
    ['headers.Authorization', { headers: { Authorization: 'Bearer hunter2' } }],
    ['headers.cookie', { headers: { cookie: 'id=$${env:hunter2}' } }],
    ['request.headers.X-API-Key', { request: { headers: { 'X-API-Key': 'hunter2' } } }],
    ['request.params.api_key', { request: { params: { api_key: 'hunter2' } } }],
    ['request.url', { request: { url: 'https://a.example/?page=1&access_token=hunter2' } }],
    ['proxies[1]', { proxies: ['http://p.example:80', 'http://${env:USER}:hunter2@p.example'] }],
    ['proxies[0]', { proxies: ['http://hunter2@p.example'] }],
  ])('written out at %s is refused by its key alone', (key, source) => {
    expect(check(source)).toThrow(`at sources.auth.${key}, and`);
    expect(check(source)).not.toThrow('hunter2');
  });

  test('written out in the defaults is refused', () => {
    const raw = { defaults: { auth: { type: 'bearer', token: 'hunter2' } } };
    expect(() => refuseLiteralCredentials({ file: 'f', raw })).toThrow('defaults.auth.token');
  });

  test('that is a reference passes, and so does what only looks like one', () => {
    const source = {
      auth: { type: 'basic', username: 'me', password: '${ssm:/a/b}' },
      headers: { authorization: 'Bearer ${env:TOKEN}', accept: 'text/html' },
      proxies: ['http://me:${ssm:/proxy/password}@p.example:8080', 'http://${ssm:/proxy/login}@p.example'],
      start: ['https://a.example:8443/@me?token=next', 'https://a.example?to=a@b.example&api_key=${secret:key}'],
      extract: [{ fields: { password: '.password', token: '.token' } }],
    };
    expect(check(source)).not.toThrow();
  });
});
