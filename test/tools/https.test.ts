// Needs openssl, to make a certificate.
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { createTransport } from '../../shared/net/wire/transport.js';
import { html, serve } from '../support/origin.js';
import { createProject } from '../support/project.js';

const TRANSPORT = new URL('../../dist/shared/net/wire/transport.js', import.meta.url);

async function secureOrigin() {
  const project = createProject();
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(project.dir, name));
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'pipe',
  });
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (request, response) =>
    response.end(`${request.url} ${request.headers['proxy-authorization']}`),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { cert, port: (server.address() as AddressInfo).port };
}

/** Node reads extra authorities only as it starts, so the requests are sent from a new process. */
async function fetchTrusting(cert: string, requests: object[]) {
  const script = `
    const transport = (await import('${TRANSPORT}')).createTransport();
    const send = transport.sender({ timeout: 20000, maxBodySize: 1000, isNamed: () => true });
    for (const request of ${JSON.stringify(requests)})
      console.log(await send({ method: 'GET', headers: {}, ...request }).then(({ body }) => String(body), (error) => error.kind));
    await transport.close();`;
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: cert };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env });
  return stdout.trim().split('\n');
}

test('a trusted certificate is taken for its own name only', async () => {
  const { cert, port } = await secureOrigin();
  const urls = [`https://localhost:${port}/a`, `https://127.0.0.1:${port}/a`];
  expect(
    await fetchTrusting(
      cert,
      urls.map((url) => ({ url })),
    ),
  ).toEqual(['/a undefined', 'network']);
});

test('an untrusted certificate is refused by name', async () => {
  const { port } = await secureOrigin();
  const send = createTransport().sender({ timeout: 20_000, maxBodySize: 1000, isNamed: () => true });
  await expect(send({ url: `https://localhost:${port}/`, method: 'GET', headers: {} })).rejects.toThrow(
    /self.signed certificate/,
  );
});

test("one tunnel carries several requests, and the proxy's password stays outside it", async () => {
  const { cert, port } = await secureOrigin();
  const tunnels: unknown[] = [];
  const { server, url } = await serve(html(''));
  server.on('connect', (request, client) => {
    tunnels.push([request.url, request.headers['proxy-authorization']]);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(connect(port, '127.0.0.1').on('error', () => client.destroy())).pipe(client);
  });
  const requests = ['a', 'b'].map((path) => ({
    url: `https://localhost:${port}/${path}`,
    proxy: url.replace('//', '//me:hush@'),
  }));
  expect(await fetchTrusting(cert, requests)).toEqual(['/a undefined', '/b undefined']);
  expect(tunnels).toEqual([[`localhost:${port}`, `Basic ${btoa('me:hush')}`]]);
});
