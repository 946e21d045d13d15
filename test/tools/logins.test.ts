// Logins against a real Django, and signatures checked by botocore. Needs Python 3.11 and openssl.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { TLSSocket } from 'node:tls';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { workerFor } from '../net/auth/worker.js';
import { API, refusal, resolve } from '../support/config.js';
import { testBench } from '../support/engine.js';
import { serve } from '../support/origin.js';
import { freePort, installPinned, run } from '../support/python-emulator.js';

const ACCOUNT = { username: 'ada', password: 'made-up p&ss=wörd' };
const GROUPS = Array.from({ length: 20 }, (_, at) => `Group ${at + 1}`).sort();
const beside = (name: string) => fileURLToPath(new URL(`django/${name}`, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'weir-logins-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

let python: string;
let django: string;
beforeAll(async () => {
  python = await installPinned('django', beside('requirements.txt'), (prefix) => run('python3', '-m', 'venv', prefix));
  const port = await freePort();
  const server = spawn(python, [beside('server.py'), folder, `${port}`]);
  const ended = text(server.stderr).then((said) => Promise.reject(new Error(said)));
  await Promise.race([once(server.stdout, 'data'), ended]);
  django = `http://127.0.0.1:${port}`;
  return () => void server.kill();
});

const logged = async (line: RegExp) =>
  ((await (await fetch(`${django}/log`)).json()) as string[]).filter((each) => line.test(each));

test("crawls Django's admin through the end of a session, and gives up on a wrong password", async () => {
  const source = (password: string) => ({
    type: 'site',
    start: `${django}/admin/`,
    // The admin's pages have a robots tag that forbids following their links.
    robots: false,
    rate: 'unlimited',
    auth: { type: 'form', url: `${django}/admin/login/`, fields: { ...ACCOUNT, password } },
    // Sorting and filtering make lists without end. The pages to change a password and to add a user stay in scope.
    follow: { exclude: ['*=*', '/**/history/', '/**/delete/'] },
    extract: [{ match: '/admin/auth/group/*/change/', fields: { name: '#id_name@value' } }],
    deletes: true,
  });
  const bench = testBench(source(ACCOUNT.password));
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect((await bench.rows()).map(({ name }) => name).sort()).toEqual(GROUPS);
  expect(await logged(/^POST \/admin|logout/)).toEqual(Array(2).fill('POST /admin/login/ 302'));

  bench.source = source('wrong-password');
  expect(await bench.run()).toMatchObject({ status: 'partial', rows: 0 });
  expect(await logged(/^POST \/admin\/login\/ 200/)).toHaveLength(2);
});

test("reads a REST framework list while Simple JWT's tokens expire", async () => {
  const bench = testBench({
    type: 'api',
    request: { url: `${django}/api/groups/` },
    // Five pages then outlast a token, which is good for two seconds.
    rate: '90/m',
    auth: { type: 'login', request: { url: `${django}/api/token/`, json: ACCOUNT }, tokenPath: 'access' },
    records: 'results',
    paginate: { type: 'link', path: 'next' },
    key: 'id',
  });
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect((await bench.rows()).map(({ name }) => name).sort()).toEqual(GROUPS);
  const refused = (await logged(/^GET \/api\/groups\/ 401/)).length;
  expect(refused).toBeGreaterThan(0);
  expect(await logged(/^POST \/api\/token\/ 200/)).toHaveLength(refused + 1);
});

const AWS_ENV = {
  AWS_ACCESS_KEY_ID: 'AKIDMADEUP',
  AWS_SECRET_ACCESS_KEY: 'made-up/secret+key',
  AWS_SESSION_TOKEN: 'made-up-session-token',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_PROFILE: undefined,
};

/** Signs each request again as it arrived, after decoding its query and, for S3, its key, as the services do. */
const SIGN_AGAIN = `
import hashlib, json, os, re, sys
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
for sent in json.load(sys.stdin):
    headers, url, service = sent['headers'], urlsplit(sent['url']), sent['service']
    assert headers['x-amz-content-sha256'] == hashlib.sha256(sent['body'].encode()).hexdigest()
    names = re.search('SignedHeaders=([^,]+)', headers['authorization'])[1].split(';')
    path = quote(unquote(url.path), safe='/~') if service == 's3' else url.path
    request = AWSRequest(sent['method'], f'http://{url.netloc}{path}', {name: headers[name] for name in names},
                         data=sent['body'].encode(), params=parse_qsl(url.query, keep_blank_values=True))
    request.context['timestamp'] = headers['x-amz-date']
    credentials = Credentials(os.environ['AWS_ACCESS_KEY_ID'], os.environ['AWS_SECRET_ACCESS_KEY'])
    signer = (S3SigV4Auth if service == 's3' else SigV4Auth)(credentials, service, 'eu-west-1')
    signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    print(f"AWS4-HMAC-SHA256 Credential={signer.scope(request)}, SignedHeaders={';'.join(names)}, Signature={signature}")
`;

test('botocore arrives at the same SigV4 signatures', async () => {
  for (const [name, value] of Object.entries(AWS_ENV)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const sent: { headers: Record<string, unknown>; [more: string]: unknown }[] = [];
  let service = '';
  const origin = await serve(async (request, response) => {
    const { method, headers } = request;
    sent.push({ service, method, headers, url: origin.url + request.url, body: await text(request) });
    response.end();
  });
  for (service of ['execute-api', 's3']) {
    const { send, redactor } = await workerFor(origin.url, { auth: { type: 'sigv4', service, region: 'eu-west-1' } });
    for (const path of ['/', '/a b/é/x:y=1+(2)%2a/', '/a//b', "/?z=1&a=2&a=1&a-b=&flag&q=x+y%2B*'é&p[0]=,"])
      await send(path);
    await send('/search', {
      method: 'POST',
      body: '{"q":"é"}',
      headers: { 'content-type': 'application/json', 'x-amz-target': 'a  b' },
    });
    expect(redactor.text(`${AWS_ENV.AWS_SECRET_ACCESS_KEY} ${AWS_ENV.AWS_SESSION_TOKEN}`)).toBe(
      '[redacted] [redacted]',
    );
  }
  const again = execFileSync(python, ['-c', SIGN_AGAIN], { input: JSON.stringify(sent), encoding: 'utf8' });
  expect(again.trim().split('\n')).toEqual(sent.map(({ headers }) => headers.authorization));
  expect(sent.map(({ headers }) => headers['x-amz-security-token'])).toEqual(Array(10).fill(AWS_ENV.AWS_SESSION_TOKEN));
});

function issue(name: string, ...more: string[]) {
  const args = [
    'req',
    '-x509',
    '-newkey',
    'ec',
    '-pkeyopt',
    'ec_paramgen_curve:P-256',
    '-nodes',
    '-subj',
    `/CN=${name}`,
  ];
  execFileSync('openssl', [...args, '-keyout', `${name}.key`, '-out', `${name}.pem`, ...more], {
    cwd: folder,
    stdio: 'pipe',
  });
  const [cert, key] = ['pem', 'key'].map((ending) => readFileSync(join(folder, `${name}.${ending}`), 'utf8'));
  return { cert, key };
}

test("`tls` trusts a private authority, and shows its certificate only to the source's origin", async () => {
  const ca = issue('ca').cert;
  const signed = ['-CA', 'ca.pem', '-CAkey', 'ca.key'];
  const [client, host] = [
    issue('client', ...signed),
    issue('host', ...signed, '-addext', 'subjectAltName=IP:127.0.0.1'),
  ];
  async function listen() {
    const server = createServer({ ...host, ca, requestCert: true, rejectUnauthorized: false }, ({ socket }, response) =>
      response.end((socket as TLSSocket).getPeerCertificate().subject?.CN ?? 'nobody'),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    return `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }
  const [own, other] = [await listen(), await listen()];
  const { send } = await workerFor(own, { tls: { ca, ...client } });
  expect([`${(await send(own)).body}`, `${(await send(other)).body}`]).toEqual(['client', 'nobody']);
  await expect((await workerFor(own, { tls: client })).send()).rejects.toThrow(/certificate/);
  const mismatched = { ...API, tls: { cert: client.cert, key: host.key } };
  expect(await refusal(resolve({ sources: { s: mismatched } }))).toContain('this is not the key of `cert`');
});
