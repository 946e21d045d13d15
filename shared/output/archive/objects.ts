// The archive is one WARC file for each batch of tasks:
//
//   warcinfo ─ metadata (the batch) ─┬ response … response ─ metadata (the try) ┬ …
//                                    └──── one capture, redirects first ────────┘
//
// The metadata records hold, as JSON, what a replay needs beside the responses. All of this is stored format.
import { messageOf, WeirError } from '../../base/errors.js';
import { VERSION } from '../../base/version.js';
import type { TaskSpec, Walk } from '../../sources/source.js';
import { folder } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import { packWarc, unpackWarc, type WarcRecord, warcRecord } from './warc.js';

const ARCHIVE_FORMAT = 1;

export interface BatchFacts {
  type: string;
  run: string;
  walk: Walk;
  /** The config's `key` at the time. */
  keyPaths?: string[] | undefined;
}

export interface TryFacts {
  /** The task's id. With the walk, `at` and `claim` make the version of its records. */
  task: string;
  at: number;
  claim: string;
  status: number;
  /** Absent once the responses are withheld. */
  spec?: Omit<TaskSpec, 'identity'> | undefined;
  /** The keys that it gave, in order. Absent if it could not be read. */
  keys?: string[] | undefined;
  /** For a list: the URLs of the detail pages whose records it holds a half of. */
  details?: string[] | undefined;
  /** Names the further requests that the source sent. Their responses come first in the capture, in this order. */
  further?: string[] | undefined;
}

export interface Capture {
  facts: TryFacts;
  responses: WarcRecord[];
}

export interface ArchiveObject {
  batch: BatchFacts;
  captures: Capture[];
}

/**
 * Strips a capture that held an erased key. What stays tells a replay that the task's older responses are out of date.
 */
export function withheld({ facts: { task, at, claim, status } }: Capture): Capture {
  return { facts: { task, at, claim, status }, responses: [] };
}

function metadata(at: number, facts: object, about?: WarcRecord): WarcRecord {
  const { 'WARC-Target-URI': uri = 'urn:weir:batch', 'WARC-Record-ID': id } = about?.fields ?? {};
  const fields = { 'WARC-Target-URI': uri, ...(id && { 'WARC-Refers-To': id }), 'Content-Type': 'application/json' };
  return warcRecord('metadata', at, fields, Buffer.from(JSON.stringify(facts)));
}

export function packObject({ batch, captures }: ArchiveObject, at: number): Promise<Buffer> {
  const info = Buffer.from(`software: weir/${VERSION}\r\nformat: WARC File Format 1.1\r\n`);
  return packWarc([
    warcRecord('warcinfo', at, { 'Content-Type': 'application/warc-fields' }, info),
    metadata(at, { format: ARCHIVE_FORMAT, ...batch }),
    ...captures.flatMap(({ facts, responses }) => [...responses, metadata(facts.at, facts, responses.at(-1))]),
  ]);
}

function parseObject([_info, first, ...records]: WarcRecord[]): ArchiveObject {
  const { format, ...batch } = JSON.parse(first?.block.toString() ?? '{}') as BatchFacts & { format?: number };
  if (format !== ARCHIVE_FORMAT) throw new Error(`it is not in format ${ARCHIVE_FORMAT}`);
  const captures: Capture[] = [];
  const responses: WarcRecord[] = [];
  for (const record of records) {
    if (record.fields['WARC-Type'] === 'response') responses.push(record);
    else captures.push({ facts: JSON.parse(record.block.toString()), responses: responses.splice(0) });
  }
  return { batch, captures };
}

/** Reads one file of the archive, or gives nothing if the file is gone. */
export async function readObject({ blobs }: Store, path: string): Promise<ArchiveObject | undefined> {
  const content = await blobs.get(path);
  try {
    return content && parseObject(await unpackWarc(content));
  } catch (error) {
    throw new WeirError(
      `The archive file ${blobs.locate(path)} cannot be read: ${messageOf(error)}. Put it back as it was, or remove it.`,
    );
  }
}

export function objectPath(source: string, at: number, token: string): string {
  const time = new Date(at).toISOString();
  return `${folder(source, 'archive')}dt=${time.slice(0, 10)}/${time.replace(/[-:.]/g, '')}-${token}.warc.gz`;
}

/** Lists the archive's files, oldest first. */
export async function* listArchive({ blobs }: Store, source: string): AsyncIterable<{ path: string; at: number }> {
  for await (const { path } of blobs.list(folder(source, 'archive'))) {
    const [, day, h, m, s, ms] = /\/dt=([\d-]{10})\/\d{8}T(\d\d)(\d\d)(\d\d)(\d{3})Z-[^/]+\.warc\.gz$/.exec(path) ?? [];
    if (day) yield { path, at: Date.parse(`${day}T${h}:${m}:${s}.${ms}Z`) };
  }
}
