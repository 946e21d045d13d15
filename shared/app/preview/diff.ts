// Compares what today's rules give with what is stored. Pages are fetched one at a time, at the source's rate.

import { canonicalJson } from '../../base/records/fingerprint.js';
import { type JsonObject, type JsonValue, parseJson } from '../../base/records/json.js';
import { isLive, readStates } from '../../output/key-state.js';
import type { RecordEntry } from '../../output/staging.js';
import type { Store } from '../../store/ports/store.js';
import { recordsAt, samplePages } from './sample.js';
import { detailVisitor } from './stored-details.js';
import { type Visit, type Visitor, visit } from './visit.js';
import { openingTasks } from './visitor.js';

/** A side is absent where that record lacks the field. */
export interface FieldChange {
  field: string;
  stored?: JsonValue | undefined;
  now?: JsonValue | undefined;
}

export type Difference =
  | { change: 'new'; key: string; record: JsonObject }
  | { change: 'changed'; key: string; fields: FieldChange[] }
  | { change: 'gone'; key: string };

export interface PageDiff {
  url: string;
  same: number;
  differences: Difference[];
  error?: string | undefined;
}

function fieldChanges(stored: JsonObject, now: JsonObject): FieldChange[] {
  const [before, after] = [new Map(Object.entries(stored)), new Map(Object.entries(now))];
  const text = (value: JsonValue | undefined): string => (value === undefined ? '' : canonicalJson(value));
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((field) => ({ field, stored: before.get(field), now: after.get(field) }))
    .filter((change) => text(change.stored) !== text(change.now));
}

/** `had` are the live keys whose rows came from this page. */
async function compare(
  { engine, runtime }: Visitor,
  store: Store,
  { url, entries, error }: Visit,
  had: readonly string[],
): Promise<PageDiff> {
  const diff: PageDiff = { url: engine.config.redactor.text(url), same: 0, differences: [], error };
  if (entries === undefined) return diff;
  const given = new Map(entries.map((entry) => [entry.key, entry]));
  const states = await readStates(store, runtime.name, [...given.keys()]);
  const changed: [RecordEntry, number][] = [];
  for (const [i, entry] of [...given.values()].entries()) {
    const state = states[i];
    // A run would write neither an erased key nor another page's.
    if (state?.erased || (isLive(state) && state.owner !== undefined && state.owner !== entry.owner)) continue;
    if (!isLive(state))
      diff.differences.push({ change: 'new', key: entry.key, record: parseJson(String(entry.json)) as JsonObject });
    else if (state.hash === entry.hash) diff.same++;
    else changed.push([entry, state.seq]);
  }
  const stored = await recordsAt(store, runtime.name, new Set(changed.map(([, seq]) => seq)));
  for (const [{ key, json }, seq] of changed) {
    const fields = fieldChanges(stored.get(seq) ?? {}, parseJson(String(json)) as JsonObject);
    if (fields.length > 0) diff.differences.push({ change: 'changed', key, fields });
    else diff.same++;
  }
  for (const key of had) if (!given.has(key)) diff.differences.push({ change: 'gone', key });
  return diff;
}

/** A site's sample is spread over its rows. Other sources' pages cannot be asked for singly, so theirs is the first. */
export async function* diffPages(visitor: Visitor, store: Store, most: number, url?: string): AsyncIterable<PageDiff> {
  const { engine, runtime } = visitor;
  const { redactor } = engine.config;
  const added = runtime.source.pages?.added;
  if (added) {
    const only = url && redactor.text(added(url).url);
    const pages = await samplePages(store, runtime.name, most, only);
    const visitDetail = await detailVisitor(visitor, store);
    for (const page of only ? [only] : pages.keys()) {
      const [task, had] = [added(redactor.reveal(page)), pages.get(page) ?? []];
      yield await compare(visitor, store, (await visitDetail(task, had)) ?? (await visit(visitor, task)), had);
    }
    return;
  }
  const tasks = await openingTasks(visitor, store, most);
  for (let left = url ? 1 : most, task = tasks.shift(); left > 0 && task; left--, task = tasks.shift()) {
    const visited = await visit(visitor, task, url);
    tasks.push(...(visited.reading?.tasks.slice(0, left) ?? []));
    yield await compare(visitor, store, visited, []);
  }
}
