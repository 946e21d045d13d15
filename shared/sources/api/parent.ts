// A source whose requests are filled in from another's records. Its cursor keeps the last row that it followed.
import { batchesOf } from '../../base/collections.js';
import { Failure } from '../../base/failures.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { mapParts, type Parts, type Regroup } from '../../base/parts.js';
import { canonicalJson } from '../../base/records/fingerprint.js';
import { isJsonObject, type JsonObject } from '../../base/records/json.js';
import { compilePath, type Path } from '../../base/records/path.js';
import { type Packed, pack, unpack } from '../rest/packed.js';
import { placeholdersIn, type Values } from '../rest/placeholders.js';
import type { OpenInputs, SealedRow, Walk } from '../source.js';
import { placeholdersInSet } from '../transform-options.js';
import { walkFor } from './each-cursor.js';
import { combinationsOf } from './for-each.js';
import { type Cursor, cursorOf } from './incremental/incremental.js';
import type { ApiOptions } from './schema.js';

export interface ParentRow {
  seq: number;
  key: string;
  /** By placeholder. */
  values: Packed;
  /** For `fromParent`. */
  fields?: Packed | undefined;
  /** For `transform.set`, by placeholder. */
  forSet?: Packed | undefined;
  /** A placeholder that the record has no field for. */
  lacks?: string | undefined;
}

export interface Followed {
  row: ParentRow;
  /** No earlier walk has asked with these values. */
  isNew: boolean;
  /** The cursor is past this row, which is here only because all live parents were wanted. */
  isUnchanged?: boolean;
}

/** What a sealed row of the parent says: the record to follow from now on, or that there is none under this key. */
type ParentChange = ParentRow | { key: string };

const READ_BATCH = 1_000;

const requestText = ({ values, fields, forSet }: ParentRow): string => JSON.stringify([values, fields, forSet]);

type ChildOptions = ApiOptions & Pick<SourceOptions, 'transform'>;

const parentPaths = (names: string[]): Path[] => names.filter((name) => name.startsWith('parent')).map(compilePath);

function changeReader(config: ChildOptions): (row: SealedRow) => ParentChange {
  const slots = parentPaths(placeholdersIn(config.request));
  const setSlots = parentPaths(placeholdersInSet(config.transform));
  const extras = Object.entries(config.fromParent ?? {}).map(([name, path]) => ({ name, path: compilePath(path) }));
  return ({ seq, key, op, value }) => {
    const found = slots.map((slot) => [slot.text, slot.get({ parent: value })] as const);
    // A null, such as an issue's absent assignee, leaves nothing to ask for.
    if (op === 'delete' || found.some(([, filling]) => filling === null || filling === '')) return { key };
    const lacks = found.find(([, filling]) => filling === undefined)?.[0];
    const values = pack(Object.fromEntries(found.map(([name, filling]) => [name, filling ?? null])));
    const fields =
      config.fromParent && pack(Object.fromEntries(extras.map(({ name, path }) => [name, path.get(value) ?? null])));
    const copied = setSlots.map((slot) => [slot.text, slot.get({ parent: value }) ?? null]);
    return { seq, key, values, fields, lacks, ...(copied.length > 0 && { forSet: pack(Object.fromEntries(copied)) }) };
  };
}

/** `changes` must hold all the changes of its keys, in order. */
function liveParents(changes: ParentChange[], followed: number): Iterable<Followed> {
  const live = new Map<string, Followed>();
  for (const row of changes) {
    if ('seq' in row) {
      const before = live.get(row.key);
      const isNew = row.seq > followed && (!before || before.isNew || requestText(before.row) !== requestText(row));
      live.set(row.key, { row, isNew });
    } else {
      live.delete(row.key);
    }
  }
  return live.values();
}

function oneForEachRequest(parents: Iterable<Followed>): Followed[] {
  const requests = new Map<string, Followed>();
  for (const { row, isNew } of parents) {
    const request = requestText(row);
    const twin = requests.get(request);
    requests.set(request, {
      row: twin && twin.row.seq > row.seq ? twin.row : row,
      isNew: isNew && (twin?.isNew ?? true),
    });
  }
  return [...requests.values()];
}

/**
 * The parent's live records that the walk must follow, one for each different request. With `incremental` that is all
 * of them, since one time is kept for all: it must not move past the children of a parent that was not asked. A new
 * value of `forEach` needs them all too.
 *
 * They may not fit in memory, so they are grouped twice: by key to find the live ones, and then by request.
 */
export async function parentRows(
  config: ChildOptions,
  walk: Walk,
  inputs: OpenInputs,
  regroup: Regroup,
): Promise<Parts<Followed[]>> {
  const source = config.parent ?? '';
  const changeIn = changeReader(config);
  const followed = walk.mode === 'incremental' ? await followedSeq(source, cursorOf(walk).parent, inputs) : 0;
  const hasNewValue = combinationsOf(config).some((each) => walkFor(walk, each).cursor === undefined);
  const wantsAll = config.incremental !== undefined || hasNewValue;
  const changes: Parts<ParentChange[]> = async function* (afterSeq) {
    const sealed = inputs.rowsOf(source, Math.max(afterSeq, wantsAll ? 0 : followed));
    for await (const rows of batchesOf(sealed, READ_BATCH))
      yield { items: rows.map(changeIn), next: (rows.at(-1) as SealedRow).seq };
  };
  const byKey = await regroup('parents by key', changes, ({ key }) => key);
  const live = mapParts(byKey, (part) => oneForEachRequest(liveParents(part, followed)));
  return mapParts(await regroup('parents by request', live, ({ row }) => requestText(row)), (part) =>
    oneForEachRequest(part).map((parent) => ({ ...parent, isUnchanged: parent.row.seq <= followed })),
  );
}

/** After `weir reset` the parent counts from 1 again, and the row that the cursor names is gone or another. */
async function followedSeq(source: string, last: Cursor['parent'], inputs: OpenInputs): Promise<number> {
  if (!last?.seq) return 0;
  for await (const { seq, key } of inputs.rowsOf(source, last.seq - 1)) {
    return seq === last.seq && key === (last.key ?? key) ? seq : 0;
  }
  return 0;
}

/** Names what is asked for a parent's record. Records that fill the request alike have one list. */
export function requestOf({ values, fields, forSet }: ParentRow): string {
  return canonicalJson([unpack(values), unpack(fields ?? null), ...(forSet === undefined ? [] : [unpack(forSet)])]);
}

/** The values of `{parent.id}` and the like. */
export function parentValues({ key, values, lacks }: ParentRow): Values {
  if (lacks !== undefined) throw new Failure('fatal', `The parent's record "${key}" has no field to fill {${lacks}}.`);
  return objectOf(values);
}

/** The values of the parent's placeholders in `transform.set`. */
export function parentValuesForSet(parent: ParentRow | undefined): Values {
  return parent ? { ...objectOf(parent.values), ...objectOf(parent.forSet ?? null) } : {};
}

export function withParentFields(records: JsonObject[], parent: ParentRow | undefined): JsonObject[] {
  if (parent?.fields === undefined) return records;
  const fields = objectOf(parent.fields);
  return records.map((record) => ({ ...record, ...fields }));
}

function objectOf(packed: Packed): JsonObject {
  const value = unpack(packed);
  return isJsonObject(value) ? value : {};
}
