import { hash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { Resolution } from './key-state.js';

export type Change = NonNullable<Resolution['change']>;

/** The record's own fields, then `_weir`. */
export function shardLine({ op, entry }: Change, seq: number): string {
  const record = entry.kind === 'record' ? entry : undefined;
  const weir = JSON.stringify({
    key: entry.key,
    op,
    seq,
    hash: record?.hash ?? null,
    url: record?.url ?? null,
    run: entry.run,
    fetchedAt: new Date(entry.at).toISOString(),
  });
  const opening = record === undefined || record.json === '{}' ? '{' : `${record.json.slice(0, -1)},`;
  return `${opening}"_weir":${weir}}\n`;
}

export interface RowFacts {
  key: string;
  op: Change['op'];
  seq: number;
  hash: string | null;
  url: string | null;
  run: string;
  fetchedAt: string;
}

/** A line's `_weir`, without parsing the record. Inside a string its quotes would be escaped, so the last is ours. */
export function weirOf(line: string): RowFacts {
  return JSON.parse(line.slice(line.lastIndexOf('"_weir":{"key":') + '"_weir":'.length, -1));
}

export async function packShard(path: string, lines: readonly string[]): Promise<Buffer> {
  const text = Buffer.from(lines.join(''));
  return path.endsWith('.gz') ? promisify(gzip)(text) : text;
}

/** The lines of a shard, without their line feeds. */
export async function unpackShard(path: string, content: Buffer): Promise<string[]> {
  const text = path.endsWith('.gz') ? await promisify(gunzip)(content) : content;
  return text.toString().split('\n').slice(0, -1);
}

export function checksumOf(content: Buffer): string {
  return `sha256:${hash('sha256', content)}`;
}
