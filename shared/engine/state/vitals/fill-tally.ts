// Counts how often each field has a value. A batch's tally rides on the write that records its progress.
import { isJsonObject, type JsonObject, type JsonValue } from '../../../base/records/json.js';

/** Field names may be data, such as ids, so a tally is bounded in every direction. */
export const MAX_FIELDS = 100;
const MAX_NAME_CHARS = 60;
const MAX_DEPTH = 3;
const SAMPLED_PER_RESPONSE = 50;

export interface FillTally {
  records: number;
  /** In the order in which they were met. A nested field is named `a.b`. */
  fields: [name: string, present: number, filled: number][];
  /** Some fields were left out, so absence from the tally proves nothing. */
  truncated?: boolean | undefined;
}

export interface FillCounter {
  /** Takes the record at `position` among a response's `total`. */
  note(record: JsonObject, position: number, total: number): void;
  add(tally: FillTally | undefined): void;
  tally(): FillTally | undefined;
}

function isFilled(value: JsonValue): boolean {
  return value !== null && value !== '' && !(Array.isArray(value) && value.length === 0);
}

export function fillCounter(): FillCounter {
  const fields = new Map<string, FillTally['fields'][number]>();
  let records = 0;
  let truncated: true | undefined;

  function count(name: string, present: number, filled: number): void {
    const field = fields.get(name);
    if (field) {
      field[1] += present;
      field[2] += filled;
    } else if (fields.size < MAX_FIELDS) fields.set(name, [name, present, filled]);
    else truncated = true;
  }

  /** A level at a time, so that one wide object cannot crowd out the fields beside it. */
  function visit(object: JsonObject, prefix: string, depth: number): void {
    const names = Object.keys(object).filter((name) => prefix.length + name.length <= MAX_NAME_CHARS);
    for (const name of names) count(prefix + name, 1, Number(isFilled(object[name] ?? null)));
    if (depth === MAX_DEPTH) return;
    for (const name of names) {
      const value = object[name];
      if (isJsonObject(value) && fields.has(prefix + name)) visit(value, `${prefix}${name}.`, depth + 1);
    }
  }

  return {
    note(record, position, total) {
      // Spread evenly over the response, since a list is often sorted by something.
      if ((position * SAMPLED_PER_RESPONSE) % total >= SAMPLED_PER_RESPONSE) return;
      records++;
      visit(record, '', 1);
    },
    add(tally) {
      records += tally?.records ?? 0;
      if (tally?.truncated) truncated = true;
      for (const field of tally?.fields ?? []) count(...field);
    },
    tally: () => (records === 0 ? undefined : { records, fields: [...fields.values()], truncated }),
  };
}

export function sumFill(...tallies: (FillTally | undefined)[]): FillTally | undefined {
  const counter = fillCounter();
  for (const tally of tallies) counter.add(tally);
  return counter.tally();
}
