// Each walk takes a list, and gives the ids of the rows that it would write.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { fingerprinter } from '../../dist/shared/base/records/fingerprint.js';
import { keyReader } from '../../dist/shared/base/records/identify.js';
import { checkSource } from '../../dist/shared/config/source-config.js';
import { apiSource } from '../../dist/shared/sources/api/api.js';

export const PAGE = 20;
const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

const sourceAt = (origin) => ({
  type: 'api',
  request: { url: `${origin}/rows` },
  paginate: { type: 'offset', param: 'offset', sizeParam: 'limit', size: PAGE },
  rate: 'unlimited',
});

function answer(list, url) {
  const query = new URL(url, 'http://127.0.0.1').searchParams;
  return JSON.stringify(list.page(Number(query.get('offset')), Number(query.get('limit'))));
}

/** Adds the page size to the offset until a page is empty. */
export function plainWalk(list) {
  const ids = [];
  for (let offset = 0; ; offset += PAGE) {
    const rows = list.page(offset, PAGE);
    if (rows.length === 0) return { ids };
    ids.push(...rows.map(({ id }) => id));
  }
}

export async function sourceWalk(list) {
  const config = checkSource('rows', sourceAt('http://127.0.0.1')).value;
  const source = apiSource(config);
  const [keyOf, fingerprint] = [keyReader(config.key), fingerprinter(config.ignore)];
  const walk = { number: 1, startedAt: 0, mode: 'full', errorRate: 0 };
  const fingerprints = new Map();
  const ids = [];
  const tasks = [];
  for await (const task of source.open(walk, {})) tasks.push(task);
  for (const task of tasks) {
    const { url } = source.request(task, walk);
    const reading = await source.read(
      task,
      { url, status: 200, headers: {}, body: Buffer.from(answer(list, url)) },
      walk,
    );
    for (const record of reading.records) {
      const [key, hash] = [keyOf(record), fingerprint(record.value)];
      if (fingerprints.get(key) !== hash) ids.push(record.value.id);
      fingerprints.set(key, hash);
    }
    if (reading.doubt) return { ids, doubt: reading.doubt };
    tasks.push(...reading.tasks);
  }
  return { ids };
}

export async function commandWalk(list) {
  const server = createServer((request, response) => response.end(answer(list, request.url)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cwd = await mkdtemp(join(tmpdir(), 'weir-drift-'));
  const weir = (...args) => promisify(execFile)(process.execPath, [CLI, ...args], { cwd });
  try {
    const sources = { rows: sourceAt(`http://127.0.0.1:${server.address().port}`) };
    await writeFile(join(cwd, 'weir.config.json'), JSON.stringify({ name: 'drift', sources }));
    const doubt = await weir('run').then(
      () => undefined,
      (error) => error.message,
    );
    const lines = (await weir('cat', 'rows')).stdout.split('\n').filter(Boolean);
    return { ids: lines.map((line) => JSON.parse(line).id), doubt };
  } finally {
    server.close();
    await rm(cwd, { recursive: true, force: true });
  }
}
