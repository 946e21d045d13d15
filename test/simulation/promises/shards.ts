// The files under `data/`: each is whole and never changes, and a rewrite takes out erased rows and nothing else.
import { gunzipSync } from 'node:zlib';
import { rewrittenBy } from '../../../shared/store/shard-name.js';
import { Broken } from '../world.js';
import type { Orders } from './orders.js';

export interface OutputRow {
  [field: string]: unknown;
  _weir: { key: string; op: 'insert' | 'update' | 'delete'; seq: number; run: string; fetchedAt: string };
}

export interface ShardWatch {
  /** Gives the rows that are new with this change. */
  onShard(path: string, content: Buffer | undefined, old: Buffer | undefined): OutputRow[];
  /** Each row that a file holds now, and in how many files it is. */
  held: Map<number, { line: string; key: string; files: number }>;
}

function linesOf(path: string, content: Buffer): string[] {
  const lines = (path.endsWith('.gz') ? gunzipSync(content) : content).toString().split('\n');
  if (lines.pop() !== '' || lines.length === 0) throw new Broken('nothing repeated', `${path} is not whole.`);
  return lines;
}

export function watchShards({ erasing }: Orders): ShardWatch {
  const held: ShardWatch['held'] = new Map();
  const seen = new Set<number>();

  function onRemoved(path: string, old: Buffer) {
    for (const line of linesOf(path, old)) {
      const { seq, key } = (JSON.parse(line) as OutputRow)._weir;
      const row = held.get(seq);
      if (row && --row.files > 0) continue;
      if (!erasing.has(key)) throw new Broken('nothing lost', `row ${seq} went with ${path}.`);
      held.delete(seq);
    }
  }

  function onAdded(path: string, content: Buffer): OutputRow[] {
    return linesOf(path, content).flatMap((line) => {
      const row: OutputRow = JSON.parse(line);
      const { seq, key } = row._weir;
      if (rewrittenBy(path) > 0) {
        const original = held.get(seq);
        if (original?.line !== line) throw new Broken('nothing repeated', `${path} has another row ${seq}.`);
        original.files++;
        return [];
      }
      if (seen.has(seq)) throw new Broken('nothing repeated', `${path} has row ${seq} again.`);
      seen.add(seq);
      held.set(seq, { line, key, files: 1 });
      return row;
    });
  }

  return {
    held,
    onShard(path, content, old) {
      if (content && old) throw new Broken('nothing repeated', `${path} was changed.`);
      if (old) onRemoved(path, old);
      return content ? onAdded(path, content) : [];
    },
  };
}
