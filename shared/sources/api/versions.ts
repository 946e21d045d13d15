// Tells two versions of one record from two records that share a key.
import { canonicalJson } from '../../base/records/fingerprint.js';
import type { JsonObject } from '../../base/records/json.js';
import { compilePath } from '../../base/records/path.js';
import type { SharedKeyJudge } from '../source.js';
import { withOldNames } from '../transform.js';
import type { Lists } from './lists.js';

/** Fields that no edit changes. Records that differ in one are different records, whatever their times. */
const IDENTITY_FIELDS = ['id', '_id', 'Id', 'ID', 'uuid', 'guid', 'node_id'];

const differIn = (a: JsonObject, b: JsonObject, name: string): boolean =>
  canonicalJson(a[name] ?? null) !== canonicalJson(b[name] ?? null);

export function sharedKeyJudge({ config, incremental }: Lists): SharedKeyJudge {
  const cursor = config.incremental;
  const field = cursor && cursor.type !== 'token' ? compilePath(cursor.field) : undefined;
  // In a log of changes that is read by id, each version has an id of its own.
  const identityFields = IDENTITY_FIELDS.filter((name) => name !== field?.text);

  const asReceived = withOldNames(config.transform);

  return (first, second) => {
    if (config.conflicts === 'last' || cursor?.type === 'token') return 'second';
    const received = [asReceived(first), asReceived(second)] as const;
    if (identityFields.some((name) => differIn(first, second, name) || differIn(...received, name))) return 'conflict';
    const [a, b] = received.map((record) => field?.get(record));
    // `transform` or the `record` hook has taken the field away, so there is nothing to tell them by.
    if (field && (config.hooks.record || config.transform) && a === undefined && b === undefined) return 'second';
    if (canonicalJson(a ?? null) === canonicalJson(b ?? null)) return 'unknown';
    const [early, late] = received.map((record) => incremental?.placeOf?.(record));
    return early && incremental?.later(early, late) === early ? 'first' : 'second';
  };
}
