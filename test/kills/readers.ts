// The two readers that the manual describes, written without the product's code.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { namesIn } from './evidence.js';
import { changeOf } from './origins.js';

export interface SeenRow {
  key: string;
  seq: number;
  change: string;
}

export interface View {
  rows: SeenRow[];
  faults: string[];
}

function readShard(root: string, path: string, view: View, checksum?: string): void {
  try {
    const bytes = readFileSync(join(root, path));
    if (checksum && checksum !== `sha256:${createHash('sha256').update(bytes).digest('hex')}`)
      throw new Error('its checksum differs');
    const lines = gunzipSync(bytes).toString().split('\n');
    if (lines.pop() !== '' || lines.length === 0) throw new Error('it does not end with a row');
    for (const { version, _weir } of lines.map((line) => JSON.parse(line)))
      view.rows.push({ key: _weir.key, seq: _weir.seq, change: changeOf(_weir.key, _weir.op, version) });
  } catch (error) {
    view.faults.push(`${path} is no whole shard: ${(error as Error).message}`);
  }
}

/** Takes every file under `data/` for a shard, whatever its name. */
export function glob(root: string, source: string): View {
  const view: View = { rows: [], faults: [] };
  const folder = join('data', source);
  if (!existsSync(join(root, folder))) return view;
  for (const name of readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }))
    if (statSync(join(root, folder, name)).isFile()) readShard(root, join(folder, name), view);
  return view;
}

/** Reads `N+1.json` until it is not there, and then the shards that no later commit has replaced. */
export function follow(root: string, source: string): View {
  const view: View = { rows: [], faults: [] };
  const folder = join(root, 'commits', source);
  const live = new Map<string, string>();
  let [number, seq] = [0, 0];
  while (existsSync(join(folder, `${number + 1}.json`))) {
    const { shards, replaced = [] } = JSON.parse(readFileSync(join(folder, `${++number}.json`), 'utf8'));
    for (const { path, checksum, firstSeq, lastSeq } of shards) {
      if (firstSeq !== seq + 1) view.faults.push(`commit ${number} of ${source} has seq ${firstSeq} after ${seq}`);
      seq = lastSeq;
      live.set(path, checksum);
    }
    for (const { paths, by } of replaced) {
      for (const path of paths) live.delete(path);
      if (by) live.set(by.path, by.checksum);
    }
  }
  if (namesIn(folder).length > number) view.faults.push(`commits/${source} has a gap after ${number}`);
  for (const [path, checksum] of live) readShard(root, path, view, checksum);
  return view;
}
