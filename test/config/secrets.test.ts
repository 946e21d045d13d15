import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createRedactor } from '../../shared/base/secrets/redactor.js';
import { outlineConfig } from '../../shared/config/config.js';
import { API, refusal, resolve, SITE } from '../support/config.js';

const withOptions = (own: object) => ({ sources: { s: { ...SITE, ...own } } });

describe('references', () => {
  test('stand in any string, and what they give is not expanded again', async () => {
    const { sources } = await resolve(
      withOptions({ concurrency: '${env:N}', headers: { a: '${ssm:/a/b}-${secret:c}', b: '$${env:N} ${id} $5' } }),
      { '${env:N}': '3', '${ssm:/a/b}': '${env:N}', '${secret:c}': "$&$'" },
    );
    expect(sources.s).toMatchObject({ concurrency: 3, headers: { a: "${env:N}-$&$'", b: '${env:N} ${id} $5' } });
  });

  test('that are unset or empty are named, and the value that holds them is not judged', async () => {
    const raw = withOptions({ start: '${env:URL}', headers: { a: '${ssm:/a}', b: '${env:B}' } });
    expect((await refusal(resolve(raw, { '${env:B}': '' }))).split('\n  ')).toEqual([
      'weir.yaml has 3 problems:',
      'sources.s.start: ${env:URL} is not set',
      'sources.s.headers.a: ${ssm:/a} is not in Parameter Store',
      'sources.s.headers.b: ${env:B} is empty',
    ]);
  });

  test.each(['${TOKEN}', '${ENV:TOKEN}', '${env.TOKEN}', '${env: TOKEN}', '${evn:TOKEN}', '${env:TOKEN'])(
    'miswritten as %s are refused, not sent',
    async (a) => {
      expect(await refusal(resolve(withOptions({ headers: { a } })))).toContain('write ${env:TOKEN}');
    },
  );

  test('never show their value in an error', async () => {
    const raw = withOptions({
      rate: '${env:A}',
      key: '${env:A}',
      extract: [{ match: '${env:A}', fields: { a: '${env:A}' } }],
    });
    const message = await refusal(resolve(raw, { '${env:A}': 'hunter2["' }));
    expect(message).toContain('not "${env:A}"');
    expect(message).not.toContain('hunter2');
  });

  test('of sources that are not wanted need not be set', async () => {
    const raw = { sources: { a: SITE, b: { ...API, auth: { type: 'bearer', token: '${env:B}' } } } };
    expect(Object.keys((await resolve(raw, {}, ['a'])).sources)).toEqual(['a']);
  });
});

describe('an outline', () => {
  const outline = async (raw: unknown) => outlineConfig(raw, { file: 'weir.yaml' });

  test('needs no secret, and lists each reference once', async () => {
    const raw = {
      name: 'shop',
      ...withOptions({ start: ['${env:U}/a', '${env:U}/b'], rate: '${ssm:/r}', schedule: 'every 1h' }),
    };
    expect(await outline(raw)).toMatchObject({
      name: 'shop',
      sources: { s: { name: 's', type: 'site', schedule: { ms: 3_600_000 }, timeZone: 'UTC', timeout: 30_000 } },
      secrets: [
        { kind: 'env', name: 'U' },
        { kind: 'ssm', name: '/r' },
      ],
    });
  });

  test('still finds every other problem', async () => {
    expect(await refusal(outline(withOptions({ rat: '${env:U}' })))).toContain('did you mean "rate"?');
  });

  test('reads the variables that it is made of, which are no secrets', async () => {
    vi.stubEnv('WEIR_TEST_STAGE', 'staging');
    onTestFinished(() => void vi.unstubAllEnvs());
    const raw = { aws: { stage: '${env:WEIR_TEST_STAGE}' }, ...withOptions({}) };
    expect((await outline(raw)).aws.stage).toBe('staging');
    expect((await resolve(raw, { '${env:WEIR_TEST_STAGE}': 'staging' })).redactor.text('staging')).toBe('staging');
    expect(await refusal(outline(withOptions({ schedule: '${ssm:/s}' })))).toContain('needed before secrets are read');
  });
});

describe('the redactor', () => {
  const SECRET = 'p@ss w/rd+"é"';
  const base64 = (text: string) => Buffer.from(text).toString('base64');

  test.each([
    SECRET,
    encodeURIComponent(SECRET),
    new URLSearchParams({ k: SECRET }).toString().slice(2),
    new URL(`http://h/?${SECRET}`).search.slice(1),
    JSON.stringify(SECRET).slice(1, -1),
    base64(`me:${SECRET}`),
  ])('puts the reference in place of %s', async (spelling) => {
    const raw = withOptions({ auth: { type: 'basic', username: 'me', password: '${env:P}' } });
    const { redactor } = await resolve(raw, { '${env:P}': SECRET });
    expect([redactor.text(`<${spelling}>`), redactor.data(`<${spelling}>`)]).toEqual(['<${env:P}>', '<${env:P}>']);
  });

  test.each(['', 'a', 'ab'])('finds a credential inside base64, after "%s"', async (before) => {
    const token = 'made-up-??>>-token';
    const { redactor } = await resolve(withOptions({ auth: { type: 'bearer', token } }));
    for (const encoding of ['base64', 'base64url'] as const)
      expect(redactor.data(Buffer.from(`${before}${token}!`).toString(encoding))).toMatch(/^.{0,3}\[redacted\].{1,5}$/);
  });

  test('finds a secret whose dashes and underscores are escaped', () => {
    const { data } = createRedactor([['ab_cdEF-123456', 'KEY']]);
    expect(data('ab%5FcdEF%2D123456 ab&#95;cdEF&#45;123456')).toBe('KEY KEY');
  });

  test.each(['-abcDEF123456', '/abcDEF123456', '"abcDEF123456', '\\abcDEF123456'])(
    'leaves JSON whole when %s follows a backslash',
    (secret) => {
      const masked = createRedactor([[secret, 'KEY']]).data(JSON.stringify({ path: `C:\\${secret}` }));
      expect(JSON.parse(masked).path).toMatch(/^C:\\?KEY$/);
    },
  );

  test('finds any secret under a URL or JSON escaping, or one after the other', () => {
    const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
    const escaping = fc.constantFrom<(text: string) => string>(
      String,
      encodeURIComponent,
      inJson,
      (text) => inJson(encodeURI(text)),
      (text) => encodeURIComponent(encodeURIComponent(text)),
    );
    const secret = fc.string({ unit: fc.constantFrom(...'aZ09-._+/=&%"\\ \né😀'), minLength: 8 });
    const property = fc.property(secret, escaping, (value, spell) => {
      expect(createRedactor([[value, 'KEY']]).data(`<${spell(value)}>`)).toBe('<KEY>');
    });
    fc.assert(property, { seed: 1, numRuns: Number(process.env.PAGES ?? 200) });
  });

  test('hides credentials that were written in place', async () => {
    const { redactor } = await resolve(
      withOptions({
        auth: { type: 'bearer', token: 'literal-token' },
        proxies: ['http://user:pa%24%24word@127.0.0.1:2'],
      }),
    );
    expect(redactor.text(`literal-token pa$$word user:pa%24%24word@ ${base64('user:pa$$word')}`)).toBe(
      '[redacted] [redacted] user:[redacted]@ [redacted]',
    );
  });

  test('leaves origins and short values alone', () => {
    const { text, data } = createRedactor([
      ['https://api.example:8443', 'ORIGIN'],
      ['abc', 'THREE'],
      ['1234567', 'SEVEN'],
    ]);
    const sample = 'https://api.example:8443/abc/1234567';
    expect([text(sample), data(sample)]).toEqual(['https://api.example:8443/abc/SEVEN', sample]);
  });

  test('takes the longest secret first, and changes nothing the second time', () => {
    const { text } = createRedactor([
      ['TOKEN', '${env:TOKEN}'],
      ['TOKEN-2', '${env:OTHER}'],
    ]);
    expect(text(text('TOKEN-2 TOKEN'))).toBe('${env:OTHER} ${env:TOKEN}');
  });

  test('learns', () => {
    const { text, learn } = createRedactor();
    learn('access-token');
    expect(text('Bearer access-token')).toBe('Bearer [redacted]');
  });
});

describe('a variable in a record', () => {
  const VALUE = 'acme/prod+1';
  const inRecord = async (own: object, ref = '${env:X}', value = VALUE) => {
    const { redactor } = await resolve(
      { sources: { s: { ...API, ...own } } },
      { [ref]: value, '${env:P}': 'hunter2!' },
    );
    expect(redactor.text(value)).toBe(ref);
    return redactor.data(value);
  };
  const request = (more: object) => ({ request: { ...API.request, ...more } });

  test.each([
    request({ url: 'http://127.0.0.1:1/repos/${env:X}/issues' }),
    request({ params: { projectKey: '${env:X}' } }),
    { headers: { 'x-tenant': '${env:X}' } },
    { auth: { type: 'basic', username: '${env:X}', password: '${env:P}' } },
    { auth: { type: 'oauth2', tokenUrl: 'http://127.0.0.1:1/${env:X}', clientId: '${env:X}' } },
  ])('stays if it comes from %j', async (own) => expect(await inRecord(own)).toBe(VALUE));

  test.each([
    request({ url: 'http://127.0.0.1:1/?key=${env:X}' }),
    request({ params: { serviceKey: '${env:X}' } }),
    request({ json: { login: { token: '${env:X}' } } }),
    request({ headers: { 'Ocp-Apim-Subscription-Key': '${env:X}' } }),
    { headers: { authorization: 'Token ${env:X}' } },
    { auth: { type: 'apiKey', param: 'k', value: '${env:X}' } },
    { auth: { type: 'basic', username: '${env:X}', password: 'X' } },
    { proxies: { from: 'http://127.0.0.1:1/${env:X}' } },
  ])('is masked if it comes from %j', async (own) => expect(await inRecord(own)).toBe('${env:X}'));

  test.each(['${ssm:/x}', '${secret:x}', '${env:BOT_TOKEN}'])('is masked wherever %s stands', async (ref) => {
    expect(await inRecord(request({ url: `http://127.0.0.1:1/${ref}` }), ref)).toBe(ref);
  });

  test('is masked if its value is a URL with a credential, and so is that credential alone', async () => {
    const url = 'http://127.0.0.1:1/?api_key=made-up-key';
    const { redactor } = await resolve(withOptions({ start: '${env:X}' }), { '${env:X}': url });
    expect(redactor.data(`${url} made-up-key`)).toBe('${env:X} [redacted]');
  });
});
