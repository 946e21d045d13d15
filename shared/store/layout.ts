// What is stored where: every row key, every list of the index, and every folder. All of it is stored format.
//
// A source's rows are in partitions named `<source>#<what>`. Rows that all sources share are in partitions that start
// with `#`, as no source's name does, and `weir reset` leaves those alone.
import { digest, sortable } from '../base/digest.js';
import { rememberLast } from '../base/remember-last.js';
import type { RowKey } from './ports/table.js';

const PARTITIONS = ['state', 'lanes', 'inbox', 'runs', 'commits', 'cursors', 'erased', 'files'] as const;
type Partition = (typeof PARTITIONS)[number];

export function partition(source: string, name: Partition): string {
  return `${source}#${name}`;
}

function rowKey(source: string, name: Partition, sk: string): RowKey {
  return { pk: partition(source, name), sk };
}

/** Tasks and keys are spread over this many partitions each, since one partition takes 1,000 writes a second. */
export const SPREAD = 16;
type Spread = 'tasks' | 'keys';

/** The same strings serve row after row, since a new one would have to be built and hashed each time. */
const partitionsOf = {
  tasks: rememberLast((source: string) => spreadPartitions(source, 'tasks')),
  keys: rememberLast((source: string) => spreadPartitions(source, 'keys')),
};

function spreadKey(source: string, name: Spread, sk: string): RowKey {
  let sum = 0;
  for (let i = 0; i < sk.length; i++) sum = (sum * 31 + sk.charCodeAt(i)) % 65_521;
  return { pk: partitionsOf[name](source)[sum % SPREAD] as string, sk };
}

export function spreadPartitions(source: string, name: Spread): string[] {
  return Array.from({ length: SPREAD }, (_, i) => `${source}#${name[0]}${i}`);
}

/** Those of the keys are not among them, since `Keys` may keep its own elsewhere. */
export function allPartitions(source: string): string[] {
  return [...PARTITIONS.map((name) => partition(source, name)), ...spreadPartitions(source, 'tasks')];
}

// A source's state

/** The open run, the current walk and the cursor. */
export const headKey = (source: string): RowKey => rowKey(source, 'state', 'head');

/** The lease for a keeper's long steps: seeding, sealing, closing and finishing. */
export const keeperKey = (source: string): RowKey => rowKey(source, 'state', 'keeper');

/** Names the file that holds how far the keeper's long step has come. */
export const checkpointKey = (source: string): RowKey => rowKey(source, 'state', 'checkpoint');

/** How far a task's streamed body has been read and staged. */
export const bookmarkKey = (source: string, task: string): RowKey => rowKey(source, 'state', `bookmark#${task}`);

/** The message that will next wake the keeper. */
export const tickKey = (source: string): RowKey => rowKey(source, 'state', 'tick');

/** Which parts of a large commit's keys are taken, and which are written. */
export const keyPartsKey = (source: string): RowKey => rowKey(source, 'state', 'key-parts');

/** When `retention` was last applied. */
export const expiryKey = (source: string): RowKey => rowKey(source, 'state', 'expired');

/** The number of the last replay. */
export const replayCountKey = (source: string): RowKey => rowKey(source, 'state', 'replays');

/** Since when the present schedule has been in force. */
export const scheduleKey = (source: string): RowKey => rowKey(source, 'state', 'schedule');

/** What `notify` has told, and its outbox. */
export const notifyKey = (source: string): RowKey => rowKey(source, 'state', 'notify');

/** The lease for sending that outbox. */
export const notifyLeaseKey = (source: string): RowKey => rowKey(source, 'state', 'notifier');

/** How often each field had a value in recent runs. */
export const fillKey = (source: string): RowKey => rowKey(source, 'state', 'fill');

/** One of the rows over which a run's counts are spread. */
export const progressKey = (source: string, row: number): RowKey => rowKey(source, 'state', `progress#${row}`);

/** One of the rows over which metered usage is spread. */
export const spendingKey = (source: string, row: number): RowKey => rowKey(source, 'state', `spending#${row}`);

/** How much of one limit has been used. */
export const allowanceKey = (source: string, of: string): RowKey => rowKey(source, 'state', `allowance#${of}`);

/** Says that the URLs which were added under this id have been taken in. */
export const addReceiptKey = (source: string, id: string): RowKey => rowKey(source, 'state', `receipt#${id}`);

/** How well each of the source's proxies has worked. */
export const proxyScoresKey = (source: string): RowKey => rowKey(source, 'state', 'proxies');

export const HOST_NOTE_PREFIX = 'host#';

/** Says that the source has asked this host lately, and at what rate. */
export const hostNoteKey = (source: string, host: string): RowKey => rowKey(source, 'state', HOST_NOTE_PREFIX + host);

export const STUCK_PREFIX = 'stuck#';

/** A worker's report that it makes no progress. */
export const stuckKey = (source: string, worker: string): RowKey => rowKey(source, 'state', STUCK_PREFIX + worker);

/** What the last load into a destination found. */
export const loadNoteKey = (source: string, destination: string): RowKey =>
  rowKey(source, 'state', `load#${destination}`);

// A source's work

export const taskKey = (source: string, id: string): RowKey => spreadKey(source, 'tasks', id);

/** The index has a list of tasks for each lane, and one each for quick retries, retry tiers and failures. */
export type TaskList = 'retrying' | 'waiting' | 'failed' | { lane: string };

export function listName(source: string, list: TaskList): string {
  return typeof list === 'string' ? `${source}#${list}` : `${source}#lane#${list.lane}`;
}

export const laneKey = (source: string, lane: string): RowKey => rowKey(source, 'lanes', lane);

/** One item of a write to the inbox. The items of a kind sort by `stem`, which names that write. */
export function inboxKey(source: string, kind: string, stem: string, index: number): RowKey {
  return rowKey(source, 'inbox', `${kind}#${stem}#${sortable(index, 6)}`);
}

// A source's history

/** A finished run is found by its number, and by its id. */
export function runByNumberKey(source: string, number: number): RowKey {
  return rowKey(source, 'runs', `number#${sortable(number, 12)}`);
}

export const runByIdKey = (source: string, id: string): RowKey => rowKey(source, 'runs', `id#${id}`);

/** What a stack has spent on loading a run's rows. */
export const loadCostKey = (source: string, id: string): RowKey => rowKey(source, 'runs', `load#${id}`);

/** One move of the cursor. */
export function cursorMoveKey(source: string, move: { at: number; by: string }): RowKey {
  return rowKey(source, 'cursors', `${sortable(move.at, 13)}#${move.by}`);
}

// A source's output

/** A row of the shard index. Creating it is the commit point. */
export const commitKey = (source: string, number: number): RowKey => rowKey(source, 'commits', sortable(number, 12));

/** Whether a record's key can stand in a row's `sk` as it is. */
export const isPlainKey = (key: string): boolean => /^[ -~]{0,200}$/.test(key);

/** A short name in ASCII for any key. */
export const keyName = (key: string): string => (isPlainKey(key) ? `=${key}` : `#${digest(JSON.stringify(key))}`);

/** On DynamoDB, what is known of a record's key: its newest row's fingerprint, version and `seq`. */
export function keyRowKey(source: string, key: string): RowKey {
  return spreadKey(source, 'keys', keyName(key));
}

/** Keeps an erased key out of the archive and the shards. */
export const erasedKey = (source: string, keyDigest: string): RowKey => rowKey(source, 'erased', keyDigest);

export const FILE_URL_PREFIX = 'url#';

/** What a downloaded file's URL gave last time. */
export const fileUrlKey = (source: string, url: string): RowKey =>
  rowKey(source, 'files', FILE_URL_PREFIX + digest(url));

/** The extension of a downloaded file, and who is using or removing it. */
export const fileContentKey = (source: string, sha256: string): RowKey => rowKey(source, 'files', `content#${sha256}`);

/** Whether `files/` may hold a file that no row names. */
export const fileSweepKey = (source: string): RowKey => rowKey(source, 'files', 'sweep');

// Rows that all sources share

/** The store's format, on DynamoDB. SQLite has it in `user_version`. */
export const FORMAT_KEY: RowKey = { pk: '#weir', sk: 'format' };

/** A host's rate, and the reservations of its time. */
export const hostKey = (host: string): RowKey => ({ pk: `#host#${host}`, sk: 'pace' });

/** Which worker uses which proxies for a host. */
export const proxyLeasesKey = (host: string): RowKey => ({ pk: `#host#${host}`, sk: 'proxies' });

/** An origin's robots.txt. What does not fit that row is in one beside it, whose `sk` is a random token. */
export const robotsKey = (origin: string): RowKey => ({ pk: `#robots#${origin}`, sk: 'copy' });

/** The encrypted tokens of an OAuth 2 client, or the session of a login. */
export const tokenKey = (clientDigest: string): RowKey => ({ pk: '#oauth2', sk: clientDigest });

/** How often a source's run has tried the login whose session is kept under `session`. */
export const loginTriesKey = (session: RowKey, source: string): RowKey => ({
  ...session,
  sk: `${session.sk}#${source}`,
});

/** The partition of the events that the bus has refused. `weir reset` does remove a source's rows from this one. */
export const OUTBOX = '#outbox';

export const outboxKey = (source: string, id: string): RowKey => ({ pk: OUTBOX, sk: `${source}#${id}` });

/** The lease of the fetcher that is loading a destination. */
export const loaderKey = (destination: string): RowKey => ({ pk: '#loader', sk: destination });

/** A row that is never stored, for the calls of `weir doctor --aws`. */
export const doctorKey = (sk: string): RowKey => ({ pk: '#doctor', sk });

// Blobs

/** Each has a folder for each source. */
export const FOLDERS = [
  /** Sealed shards. */
  'data',
  /** A file for each commit, which lists its shards. */
  'commits',
  /** Records on their way to a shard. `output/staging.ts` makes and reads the file names. */
  'staging',
  /** The files of a commit that is not finished. */
  'pending',
  /** Records whose key belongs to another page. */
  'rivals',
  /** The links of pages, for when they answer that they are unchanged. */
  'links',
  /** The state of a long step that has paused. `store/checkpoint.ts` makes and reads the file names. */
  'checkpoints',
  /** Raw responses. `output/archive/` makes and reads the file names. */
  'archive',
  /** What `type: file` fields link to, named by checksum. */
  'files',
  /** Those files on their way to `files/`. */
  'downloads',
] as const;

/** The folders whose files are only steps of the work, so that their old versions are of no use to anyone. */
export const WORKING_FOLDERS = [
  'staging',
  'pending',
  'rivals',
  'links',
  'checkpoints',
  'downloads',
] as const satisfies (typeof FOLDERS)[number][];

export function folder(source: string, name: (typeof FOLDERS)[number]): string {
  return `${name}/${source}/`;
}

/** Holds two objects for a moment during `weir doctor --aws`. No source's name has a dot. */
export const doctorFolder = (token: string): string => folder(`doctor.${token}`, 'staging');

export const commitPath = (source: string, number: number): string => `${folder(source, 'commits')}${number}.json`;

/** The files of one attempt at a commit. These folders sort by the commit's number. */
export function pendingFolder(source: string, number: number, token: string): string {
  return `${folder(source, 'pending')}${sortable(number, 12)}-${token}/`;
}

export function rivalsPath(source: string, commit: number): string {
  return `${folder(source, 'rivals')}${sortable(commit, 12)}.tsv`;
}

export const downloadPath = (source: string, name: string): string => folder(source, 'downloads') + name;

export const linksPath = (source: string, token: string): string => `${folder(source, 'links')}${token}.json.gz`;
