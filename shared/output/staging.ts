// Staged objects are the files in which fetchers leave entries for the sealer. None is ever changed, and each one's
// name gives its age and its number of entries.
import { crc32 } from 'node:zlib';
import { digest, sortable } from '../base/digest.js';
import { WeirError } from '../base/errors.js';
import { quoted } from '../base/records/quoted.js';
import { folder } from '../store/layout.js';
import type { Store } from '../store/ports/store.js';
import { rewrittenBy } from '../store/shard-name.js';
import { type Part, utf8Of } from './utf8-lines.js';

export const RECEIPT_CHARS = 8;
/** Eight hex digits of a CRC-32 end each object. No line feed follows them, so 0.1.0 passes over them. */
const CHECKSUM_BYTES = 8;
/** In the name of each object that has a checksum. Those that 0.1.0 staged have none. */
const CHECKED = '-v2';
/** In the name of each object that is to be sealed soon. */
const URGENT = '.urgent';
const [TAB, LINE_FEED] = [0x09, 0x0a];

interface About {
  key: string;
  /** The walk that found the key or, for a delete, the walk that did not. */
  walk: number;
  /** Set by `stage`, and kept when the entry moves to a remainder. */
  receipt?: string | undefined;
}

export interface RecordEntry extends About {
  kind: 'record';
  version: string;
  hash: string;
  url: string;
  run: string;
  /** Epoch milliseconds of the request. */
  at: number;
  /** The shard's folder. */
  folder: string;
  /** The record as JSON in UTF-8, which the sealer copies without decoding. */
  json: Buffer;
  /** A digest of the page or the API's list that gave it, and the task that fetched it. */
  owner?: string | undefined;
  task?: string | undefined;
  /**
   * A rival's record, offered again now that the walk is whole: it takes the key if the owner did not give it, or if it
   * is a `newer` version of the owner's.
   */
  takeover?: boolean | 'newer' | undefined;
  late?: boolean | undefined;
  /** Its response was staged in pieces, so the sealer looks out for another record of that response with its key. */
  streamed?: boolean | undefined;
}

export interface DeleteEntry extends About {
  kind: 'delete';
  /** The page that is gone. The key is then deleted if that page still owns it, whichever walk last saw it. */
  owner?: string | undefined;
  version: string;
  run: string;
  at: number;
  folder: string;
}

/** An unchanged page still gives this key. */
export interface SeenEntry extends About {
  kind: 'seen';
  owner?: string | undefined;
}

/** The stored record has this fingerprint under a changed `ignore`. */
export interface RehashEntry extends About {
  kind: 'rehash';
  version: string;
  hash: string;
}

export type Entry = RecordEntry | DeleteEntry | SeenEntry | RehashEntry;

type OwnFacts = [key: string, version: string, hash: string];

/** Whether two records differ only in their own facts, as those of one response do. */
function areAlike(a: RecordEntry, b: RecordEntry): boolean {
  return (
    a.at === b.at &&
    a.url === b.url &&
    a.walk === b.walk &&
    a.run === b.run &&
    a.folder === b.folder &&
    a.owner === b.owner &&
    a.task === b.task &&
    a.takeover === b.takeover &&
    a.late === b.late &&
    a.streamed === b.streamed &&
    a.receipt === b.receipt
  );
}

/** One entry a line: its facts as JSON, then a tab and the record. JSON never holds a raw tab. */
function* partsOf(entries: readonly Entry[]): Iterable<Part> {
  let before: Entry | undefined;
  for (const entry of entries) {
    yield `${before ? '\n' : ''}${factsOf(entry, before)}\t`;
    if (entry.kind === 'record') yield entry.json;
    before = entry;
  }
  yield `${before ? '\n' : ''}${' '.repeat(CHECKSUM_BYTES)}`;
}

/** A record that is like the one before it has just its own facts, as a list. */
function factsOf(entry: Entry, before: Entry | undefined): string {
  if (entry.kind !== 'record') return JSON.stringify(entry);
  return before?.kind === 'record' && areAlike(before, entry)
    ? `[${quoted(entry.key)},${quoted(entry.version)},${quoted(entry.hash)}]`
    : JSON.stringify({ ...entry, json: undefined });
}

function checksumOf(lines: Buffer): string {
  return crc32(lines).toString(16).padStart(CHECKSUM_BYTES, '0');
}

export function encodeEntries(entries: readonly Entry[]): Buffer {
  const content = utf8Of(partsOf(entries));
  content.write(checksumOf(content.subarray(0, -CHECKSUM_BYTES)), content.length - CHECKSUM_BYTES);
  return content;
}

function hasChecksum(content: Buffer): boolean {
  return content.subarray(-CHECKSUM_BYTES).toString() === checksumOf(content.subarray(0, -CHECKSUM_BYTES));
}

/** Naming the fields is several times quicker than spreading them. */
function likeModel(model: RecordEntry, facts: OwnFacts, json: Buffer): RecordEntry {
  const { walk, url, run, at, folder, owner, task, takeover, late, streamed, receipt } = model;
  const [key, version, hash] = facts;
  return {
    kind: 'record' as const,
    key,
    walk,
    version,
    hash,
    url,
    run,
    at,
    folder,
    json,
    owner,
    task,
    takeover,
    late,
    streamed,
    receipt,
  } satisfies Record<keyof RecordEntry, unknown>;
}

/** Decodes only the facts. Each record is a view of `content`. */
function parseLines(content: Buffer): Entry[] {
  const entries: Entry[] = [];
  let model: RecordEntry | undefined;
  for (
    let start = 0, end = content.indexOf(LINE_FEED);
    end >= 0;
    start = end + 1, end = content.indexOf(LINE_FEED, start)
  ) {
    const tab = content.indexOf(TAB, start);
    const facts = JSON.parse(content.toString('utf8', start, tab)) as Entry | OwnFacts;
    if (Array.isArray(facts)) {
      if (model === undefined) throw new SyntaxError('A record lacks its facts.');
      entries.push(likeModel(model, facts, content.subarray(tab + 1, end)));
    } else {
      if (facts.kind === 'record') model = Object.assign(facts, { json: content.subarray(tab + 1, end) });
      entries.push(facts);
    }
  }
  return entries;
}

/** The entries of a file under `staging/` or `rivals/`, or none if it is cut short or damaged. */
export function decodeEntries(content: Buffer): Entry[] {
  if (hasChecksum(content)) return parseLines(content);
  if (content.at(-1) !== LINE_FEED) return [];
  try {
    const entries = parseLines(content);
    // Only 0.1.0 wrote files without a checksum, and it gave no receipts.
    return entries.some(({ receipt }) => receipt !== undefined) ? [] : entries;
  } catch (error) {
    if (error instanceof SyntaxError) return [];
    throw error;
  }
}

export interface StagedObject {
  path: string;
  bytes: number;
  /** Whether a commit left these entries for a later one, because they did not fill a shard. */
  remainder: boolean;
  /** It holds what an added task gave, and so does not wait for `shards.maxAge`. */
  urgent?: boolean | undefined;
  since: number;
  entries: number;
}

export function hasCheckedName(path: string): boolean {
  return path.includes(CHECKED, path.lastIndexOf('/'));
}

/** Remainders sort first, then the oldest. */
export function stagedPath(source: string, object: Omit<StagedObject, 'path' | 'bytes'>, token: string): string {
  const name = [object.remainder ? 0 : 1, sortable(object.since, 13), object.entries, token].join('-');
  return `${folder(source, 'staging')}${name}${CHECKED}${object.urgent ? URGENT : ''}.tsv`;
}

/** Marks the entries with a new receipt, and gives that once they are stored. With no entry there is no receipt. */
export async function stage(
  { blobs, clock, random }: Store,
  source: string,
  entries: Entry[],
  urgent = false,
): Promise<string[]> {
  if (entries.length === 0) return [];
  const token = random.token();
  const receipt = digest(token).slice(0, RECEIPT_CHARS);
  for (const entry of entries) entry.receipt = receipt;
  const path = stagedPath(source, { remainder: false, urgent, since: clock.now(), entries: entries.length }, token);
  await blobs.put(path, encodeEntries(entries));
  return [receipt];
}

/**
 * A damaged object gives no entry, and so no commit lists its receipt, which is how its writer learns of the loss.
 * Nobody holds a receipt for an object of 0.1.0, so damage to one is an error.
 */
export function stagedEntries({ blobs }: Store, source: string, object: StagedObject, content: Buffer): Entry[] {
  const { path } = object;
  const entries = decodeEntries(content);
  if (hasCheckedName(path)) return entries;
  // `erase` takes entries out of an object, and leaves the count in its name as it was.
  if (entries.length === object.entries || (entries.length > 0 && rewrittenBy(path) > 0)) return entries;
  throw new WeirError(
    `The staged file ${blobs.locate(path)} is cut short or damaged. Remove it, end the open run with ` +
      `\`weir cancel ${source}\`, and read its records again with \`weir run ${source} --full\`.`,
  );
}

export async function* listStaged({ blobs }: Store, source: string): AsyncIterable<StagedObject> {
  for await (const { path, bytes } of blobs.list(folder(source, 'staging'))) {
    const name = /\/([01])-(\d+)-(\d+)-[^/]+\.tsv$/.exec(path);
    if (!name) continue;
    const urgent = path.includes(URGENT, path.lastIndexOf('/')) || undefined;
    yield { path, bytes, remainder: name[1] === '0', urgent, since: Number(name[2]), entries: Number(name[3]) };
  }
}
