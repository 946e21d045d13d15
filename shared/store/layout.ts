// Where a source's state lives. These names are part of the stored format.
import type { RowKey } from './ports/table.js';

/** Tasks and keys are spread over this many partitions each, since one partition takes 1,000 writes a second. */
const SPREAD = 16;

function spreadOf(text: string): number {
  let sum = 0;
  for (let i = 0; i < text.length; i++) sum = (sum * 31 + text.charCodeAt(i)) % 65_521;
  return sum % SPREAD;
}

type Partition = 'state' | 'lanes' | 'inbox' | 'runs' | 'commits' | 'cursors' | 'erased';
const PARTITIONS: readonly Partition[] = ['state', 'lanes', 'inbox', 'runs', 'commits', 'cursors', 'erased'];

export function partition(source: string, name: Partition): string {
  return `${source}#${name}`;
}

export function rowKey(source: string, name: Partition, sk: string): RowKey {
  return { pk: partition(source, name), sk };
}

type Spread = 'tasks' | 'keys';

export function spreadKey(source: string, name: Spread, sk: string): RowKey {
  return { pk: `${source}#${name[0]}${spreadOf(sk)}`, sk };
}

export function spreadPartitions(source: string, name: Spread): string[] {
  return Array.from({ length: SPREAD }, (_, i) => `${source}#${name[0]}${i}`);
}

export function allPartitions(source: string): string[] {
  return [
    ...PARTITIONS.map((name) => partition(source, name)),
    ...spreadPartitions(source, 'tasks'),
    ...spreadPartitions(source, 'keys'),
  ];
}

/**
 * `data` and `commits` are the output. `staging` holds records on their way there, `pending` the files of a commit in
 * the making, `rivals` records whose key belongs to another page, `links` what unchanged pages lead to, and
 * `archive` raw responses.
 */
export const FOLDERS = ['data', 'commits', 'staging', 'pending', 'rivals', 'links', 'archive'] as const;

export function folder(source: string, name: (typeof FOLDERS)[number]): string {
  return `${name}/${source}/`;
}
