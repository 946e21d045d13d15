// Workloads that would fill a worker's memory. Each starts its servers, writes a project into `folder`, and has
// `weir(...args)` run the command there and give its JSON results. It throws unless every record or URL arrived. `scale` shrinks it for a test.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { appendFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip, gzipSync } from 'node:zlib';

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

function oneResponse(project, { type, body, rows }, sourceAt) {
  const answer = (_request, response) => response.writeHead(200, { 'content-type': type }).end(body);
  return withOrigins(1, answer, ([origin]) => run(project, { s: { robots: false, ...sourceAt(origin) } }, rows));
}

const apiAt = (url) => ({ type: 'api', request: { url }, key: 'id' });
const feedAt = (url) => ({ type: 'feed', url });
const rss = (items) => `<rss version="2.0"><channel><title>Feed</title>${items}</channel></rss>`;

/** One response of 26 MB, at the limits on records and on JSON values. Six numbers in each record need their digits kept. */
export function manyRecords(project, scale = 1) {
  const rows = 100_000 * scale - 1;
  const record = (id) => `{"id":${id},"name":"${prose(168)}",${times(6, (i) => `"n${i}":${id}.${i}0`)}}`;
  return oneResponse(project, { type: 'application/json', body: `[${times(rows, record)}]`, rows }, apiAt);
}

/** One feed at the limit on XML tags and attributes. */
export function manyEntries(project, scale = 1) {
  const rows = 50_000 * scale - 1;
  const entry = (id) =>
    `<item><guid>${id}</guid><title>${id}</title><link>/${id}</link><description>${prose(84)}</description></item>`;
  return oneResponse(project, { type: 'application/rss+xml', body: rss(times(rows, entry).join('')), rows }, feedAt);
}

/** One entry at that limit, whose tags are never closed. */
export function unclosedTags(project, scale = 1) {
  const body = rss(`<item><guid>1</guid>${'<a>'.repeat(500_000 * scale - 20)}</item>`);
  return oneResponse(project, { type: 'application/rss+xml', body, rows: 1 }, feedAt);
}

/** One page at the limit on elements, with four attributes on each. An <xmp> in `head` sends it to the full parser. */
function crowdedPage(project, scale, { head = '', extract }) {
  const body = `<title>A page</title>${head}${'<p a b c d>x'.repeat(499_000 * scale)}`;
  return oneResponse(project, { type: 'text/html', body, rows: 1 }, (start) => ({ type: 'site', start, extract }));
}

/** The second selector looks at the attributes of every element. */
const FIELDS = [{ fields: { title: 'title', absent: '[z]' } }];

export const quickFields = (project, scale = 1) => crowdedPage(project, scale, { extract: FIELDS });
export const fullFields = (project, scale = 1) => crowdedPage(project, scale, { head: '<xmp></xmp>', extract: FIELDS });
export const quickMarkdown = (project, scale = 1) => crowdedPage(project, scale, {});
export const fullMarkdown = (project, scale = 1) => crowdedPage(project, scale, { head: '<xmp></xmp>' });

/** A child source is seeded from a million parents. The figures are of that run, which one request then ends. */
export function manyParents({ folder, weir }, scale = 1) {
  const parents = 1_000_000 * scale;
  function answer({ url }, response) {
    const from = Number(url.split('/')[1]);
    response.end(JSON.stringify({ items: url.startsWith('/child') ? [] : times(10_000, (i) => ({ id: from + i })) }));
  }
  return withOrigins(1, answer, async ([origin]) => {
    const p = idsSource(`${origin}/{from}/{to}`, parents, { step: 10_000, records: 'items', key: 'id' });
    await run({ folder, weir }, { p }, parents);
    const request = { url: `${origin}/child/{parent.id}` };
    configure(folder, { p, c: { type: 'api', parent: 'p', request, records: 'items', budget: { requests: 1 } } });
    const [{ stoppedBy, requests }] = await weir('run', 'c');
    assert.deepEqual([stoppedBy.why, requests], ['requests', 1]);
  });
}

const FILE_BYTES = 2 ** 31;
const TEXT = prose(2_016);
const rowOf = (id) => `${id},2026-01-31T12:00:00Z,${id * 7919},"${TEXT}, ${id}",${TEXT},${TEXT},${TEXT}\r\n`;

function* csvOf(rows) {
  yield 'id,updated,amount,quoted,first,second,third\r\n';
  for (let id = 0; id < rows; id += 16) yield Array.from({ length: 16 }, (_, at) => rowOf(id + at)).join('');
}

/** One CSV file of 2 GB, with rows of 8 kB. The server makes it as it is read. */
function largeFile(project, scale, packers) {
  const rows = 16 * Math.ceil((FILE_BYTES * scale) / Buffer.byteLength(rowOf(0)) / 16);
  const answer = ({ url }, response) =>
    url === '/export' ? pipeline(Readable.from(csvOf(rows)), ...packers(), response) : response.writeHead(404).end();
  return withOrigins(1, answer, ([origin]) =>
    run(project, { s: { type: 'api', format: 'csv', request: { url: `${origin}/export` } } }, rows),
  );
}

export const plainFile = (project, scale = 1) => largeFile(project, scale, () => []);
export const gzippedFile = (project, scale = 1) => largeFile(project, scale, () => [createGzip({ level: 1 })]);
