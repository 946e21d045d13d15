// Workloads that would fill a worker's memory. Each starts its servers, writes a project into `folder`, and has
// `weir(...args)` run the command there and give its JSON results. It throws unless every record or URL arrived. `scale` shrinks it for a test.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { appendFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

const MB = 2 ** 20;
const prose = (bytes) => 'the quick brown fox jumps over a lazy dog '.repeat(bytes / 42);
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

async function withOrigins(count, handle, work) {
  const servers = times(count, () => createServer({ keepAliveTimeout: 60_000 }, handle).listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  try {
    await work(servers.map((server) => `http://127.0.0.1:${server.address().port}`));
  } finally {
    for (const server of servers) server.close().closeAllConnections();
  }
}

const configure = (folder, sources) =>
  writeFileSync(join(folder, 'weir.config.json'), JSON.stringify({ name: 'bench', sources }));

async function run({ folder, weir }, sources, rowsEach) {
  configure(folder, sources);
  const summaries = await weir('run');
  assert.deepEqual(
    summaries.map(({ status, inserts }) => [status, inserts]),
    Object.keys(sources).map(() => ['complete', rowsEach]),
  );
}

const idsSource = (url, count, more) => ({
  type: 'ids',
  request: { url },
  to: count,
  rate: 'unlimited',
  ...more,
});

/** Four sources of 64 MB each. Their shards are never full, so every commit is as large as a commit can be. */
export function sealing(project, scale = 1) {
  const [text, rows] = [`${prose(10_000)}’`, 6_400 * scale];
  function answer({ url }, response) {
    const from = Number(url.split('/')[1]);
    response.end(JSON.stringify({ items: times(100, (i) => ({ id: from + i, text })) }));
  }
  return withOrigins(4, answer, (origins) => {
    const options = { step: 100, records: 'items', shards: { rows: 100_000 } };
    const sources = origins.map((origin, i) => [`s${i}`, idsSource(`${origin}/{from}/{to}`, rows, options)]);
    return run(project, Object.fromEntries(sources), rows);
  });
}

/** 200 hosts with four pages each. An eighth of a page is text, and the rest is a script that comes a second later. */
export function slowHosts(project, scale = 1) {
  const text = Buffer.from(`<!doctype html><title>A page</title>${`<p>${prose(MB / 128)}</p>`.repeat(16)}`);
  const script = Buffer.from(`<script>/* ${prose((7 * MB) / 8)} */</script>`);
  function answer({ url }, response) {
    response.writeHead(200, { 'content-type': 'text/html' }).write(text);
    setTimeout(() => response.write(script, () => response.end(`<p>${url}`)), 1_000);
  }
  return withOrigins(200 * scale, answer, (origins) => {
    const start = origins.flatMap((origin) => times(4, (page) => `${origin}/${page}`));
    return run(project, { s: { type: 'site', start, robots: false, rate: 'unlimited' } }, start.length);
  });
}

/** 16 records of 12 MB. Every second one comes gzipped, so that its size is not known until it is unpacked. */
export function largeRecords(project, scale = 1) {
  const rest = Buffer.from(`,"text":"${prose(12 * MB)}"}`);
  const packedRest = gzipSync(rest);
  function answer({ url }, response) {
    const id = Number(url.slice(1));
    if (id % 2) response.write(`{"id":${id}`);
    else response.setHeader('content-encoding', 'gzip').write(gzipSync(`{"id":${id}`));
    response.end(id % 2 ? rest : packedRest);
  }
  return withOrigins(1, answer, ([origin]) => run(project, { s: idsSource(`${origin}/{id}`, 16 * scale) }, 16 * scale));
}

/** A list of 3.5 million URLs, which are stored and never fetched. */
export async function longList({ folder, weir }, scale = 1) {
  const blocks = 350 * scale;
  configure(folder, { s: { type: 'site', start: 'http://127.0.0.1:9/' } });
  for (let block = 0; block < blocks; block++) {
    appendFileSync(join(folder, 'urls.txt'), times(10_000, (i) => `http://127.0.0.1:9/item/${i}-${block}\n`).join(''));
  }
  assert.equal((await weir('add', 's', '--file', 'urls.txt'))[0].added, blocks * 10_000);
}
