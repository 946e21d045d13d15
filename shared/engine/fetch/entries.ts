// Makes a reading's records ready for the sealer: hook, secrets, key, fingerprint, version.

import { digest } from '../../base/digest.js';
import { Failure } from '../../base/failures.js';
import type { Redactor } from '../../base/options/source-options.js';
import { partLimit } from '../../base/part-limits.js';
import type { SourceRecord } from '../../base/records/identify.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../base/records/json.js';
import type { RecordEntry } from '../../output/staging.js';
import { versionOf } from '../../output/versions.js';
import type { Reading } from '../../sources/source.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import type { FillCounter } from '../state/vitals/fill-tally.js';
import { hookedRecords } from './hooked-records.js';

const MAX_KEY_CHARS = 16_384;
/** With its `_weir`, a shard's line then stays under 16 MB. */
const MAX_RECORD_MB = 15;

interface Extractor {
  runtime: SourceRuntime;
  run: { id: string };
  walk: { number: number };
}

export interface Provenance {
  task: string;
  claim: string;
  /** Where the records came from, and when they were asked for. */
  url: string;
  at: number;
  body: Buffer;
  owner: string | undefined;
  replay?: number | undefined;
  /** How many records the same response has given before these. */
  position: number;
}

export function ownerOf({ owner }: Pick<Reading, 'owner'>): string | undefined {
  return owner && digest(owner).slice(0, 12);
}

function masked(value: JsonValue, redactor: Redactor): JsonValue {
  if (typeof value === 'string') return redactor.data(value);
  if (Array.isArray(value)) return value.map((item) => masked(item, redactor));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [redactor.data(name), masked(item, redactor)]));
}

/** Weir writes `_weir` itself. A record's own `_weir`, `__weir` and so on each gain an underscore, so that none is lost. */
function withoutOurField(record: JsonObject): JsonObject {
  if (!Object.hasOwn(record, '_weir')) return record;
  return Object.fromEntries(
    Object.entries(record).map(([name, item]) => [/^_+weir$/.test(name) ? `_${name}` : name, item]),
  );
}

function checkSize(json: string): void {
  const most = MAX_RECORD_MB * 2 ** 20;
  if (3 * json.length <= most || Buffer.byteLength(json) <= most) return;
  throw new Failure(
    'fatal',
    `A record is over the limit of ${MAX_RECORD_MB} MB. Split it with \`records\` or \`each\`, or trim it in a \`record\` hook.`,
  );
}

export async function recordEntries(
  job: Extractor,
  redactor: Redactor,
  records: SourceRecord[],
  from: Provenance,
  { fill, onMasked }: { fill?: FillCounter | undefined; onMasked?: () => void } = {},
): Promise<RecordEntry[]> {
  const { runtime, run, walk } = job;
  const limit = partLimit('records', runtime.options.maxBodySize);
  if (records.length > limit.most) throw limit.exceeded();
  const { at, owner } = from;
  const url = redactor.text(from.url);
  const task = owner === undefined ? undefined : from.task;
  const version = versionOf({ walk: walk.number, at, replay: from.replay ?? 0, claim: from.claim });

  return (await hookedRecords(runtime.options, records, from)).map((record, position, { length }): RecordEntry => {
    let value = withoutOurField(record.value);
    let written = runtime.writeRecord(value);
    checkSize(written.json);
    const offeredKey = record.key && redactor.data(record.key);
    const holdsCredential = redactor.data(written.json) !== written.json;
    if (holdsCredential || offeredKey !== record.key) onMasked?.();
    if (holdsCredential) {
      value = masked(value, redactor) as JsonObject;
      written = runtime.writeRecord(value);
    }
    const key = runtime.keyOf({ value, key: offeredKey });
    if (key.length > MAX_KEY_CHARS) {
      throw new Failure(
        'fatal',
        `A record's key has ${key.length} characters, and the limit is ${MAX_KEY_CHARS}. Choose another \`key\`.`,
      );
    }
    fill?.note(value, position, length);
    const folder = runtime.folderOf(value, at);
    return {
      kind: 'record',
      key,
      walk: walk.number,
      version: version(from.position + position),
      hash: written.hash,
      url,
      run: run.id,
      at,
      folder,
      json: Buffer.from(written.json),
      owner,
      task,
      late: record.late || undefined,
      receipt: undefined,
    };
  });
}
