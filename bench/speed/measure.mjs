import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';

export const WEIR = join(import.meta.dirname, '../../dist/cli/main.js');

const ENVIRONMENT = { ...process.env, RUNTIME__DLTHUB_TELEMETRY: 'false', PYTHONDONTWRITEBYTECODE: '1', no_proxy: '*' };
const root = mkdtempSync(join(tmpdir(), 'weir-bench-'));
process.on('exit', () => rmSync(root, { recursive: true, force: true }));

export const scratch = () => mkdtempSync(join(root, 'run-'));

/** A whole process, from its start to its exit: `{ seconds, cpu, megabytes }`. */
export async function measure(cwd, command, env = {}) {
  const options = { cwd, env: { ...ENVIRONMENT, ...env }, maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)('python3', [join(import.meta.dirname, 'usage.py'), ...command], options);
  return JSON.parse(stdout);
}

/** The median of each time, and the largest of the memory peaks. */
export function median(results) {
  const middle = (name) => results.map((result) => result[name]).sort((a, b) => a - b)[results.length >> 1];
  const megabytes = Math.max(...results.map((result) => result.megabytes));
  return { seconds: middle('seconds'), cpu: middle('cpu'), megabytes };
}

/** Runs each long job once, between runs of the short one, since a machine's speed drifts. The short's median is first. */
export async function inTurns(times, short, longs) {
  const [shorts, results] = [[], []];
  for (let turn = 0; turn < Math.max(times, longs.length); turn++) {
    if (turn < times) shorts.push(await short());
    if (turn < longs.length) results.push(await longs[turn]());
  }
  return [median(shorts), ...results];
}

export async function serving(handle, work) {
  const server = createServer({ keepAliveTimeout: 60_000 }, handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    return await work(`http://127.0.0.1:${server.address().port}`);
  } finally {
    server.close().closeAllConnections();
  }
}

/** A new project with one source, and every durability setting as it comes. */
export function weirProject(source, destinations = {}) {
  const folder = scratch();
  writeFileSync(
    join(folder, 'weir.config.json'),
    JSON.stringify({ name: 'bench', sources: { bench: source }, destinations }),
  );
  return {
    run: () => measure(folder, [process.execPath, WEIR, 'run']),
    rows: () => rowsUnder(join(folder, '.weir', 'data')),
  };
}

export function* rowsUnder(folder) {
  for (const name of readdirSync(folder, { recursive: true }).filter((path) => /\.jsonl(\.gz)?$/.test(path))) {
    const bytes = readFileSync(join(folder, name));
    const text = String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes);
    for (const line of text.split('\n')) if (line) yield JSON.parse(line);
  }
}

/** Throws unless the rows are records 0 to `count - 1`, each once and each right in every field. */
export function checkRows(who, rows, { count, numberOf, record }) {
  const seen = new Set();
  for (const row of rows) {
    const number = numberOf(row);
    const wrong = Object.entries(record(number)).some(
      ([name, value]) => row[name] !== value && JSON.stringify(row[name]) !== JSON.stringify(value),
    );
    if (wrong || seen.has(number) || !(number < count))
      throw new Error(`${who} gave a wrong or repeated record: ${JSON.stringify(row)}`);
    seen.add(number);
  }
  if (seen.size !== count) throw new Error(`${who} gave ${seen.size} records, not ${count}.`);
}
