// Some feeds give different entries one guid. One entry keeps the guid as its id, and the others get `guid#digest`.
// The cursor remembers which entry that is and which fields tell them apart, so ids stay put as entries come and go.
import type { JsonObject } from '../../base/records/json.js';
import { keyPart, markOf, shortDigest } from './marks.js';

/** The sets of fields that may tell entries apart. The first change least often, and the last differ most surely. */
const FIELD_SETS = [
  ['url'],
  ['url', 'published'],
  ['url', 'published', 'title'],
  ['url', 'published', 'title', 'summary', 'content', 'author', 'updated', 'enclosures'],
];
const ALL_FIELDS = FIELD_SETS.length - 1;
const SUFFIX_CHARS = 8;

/** An index into `FIELD_SETS`, and the suffix that the entry which keeps the plain guid would otherwise have. */
type Sharing = [fieldSet: number, holder: string];

/** How each shared guid is told apart, keyed by the guid's digest. */
export type SharedIds = Record<string, Sharing>;

export interface Remembered {
  shared: SharedIds;
  /** The marks of the entries that complete runs gave, if there was such a run. */
  known: ReadonlySet<string> | undefined;
  /** The marks of the entries on this walk's earlier pages, with the digest of each one's link. */
  earlier: readonly (readonly [mark: string, link: string])[];
}

export function suffixOf(entry: JsonObject, fieldSet = 0): string {
  const values = (FIELD_SETS[fieldSet] ?? []).map((field) => entry[field] ?? null);
  return shortDigest(values, SUFFIX_CHARS);
}

function newSharing(entries: JsonObject[], known: Remembered['known']): Sharing {
  const fieldSet = FIELD_SETS.findIndex(
    (_, at) => new Set(entries.map((entry) => suffixOf(entry, at))).size === entries.length,
  );
  // With nothing remembered, a stored row can only be from 0.1.0, which kept the entry that is listed first.
  const holder = known
    ? (entries.findLast((entry) => known.has(markOf(entry.id ?? null, entry))) ?? entries.at(-1))
    : entries[0];
  return [fieldSet, suffixOf(holder ?? {}, fieldSet)];
}

/** The entries of each guid, without exact repeats. */
function groupById(entries: JsonObject[]): Map<string, JsonObject[]> {
  const groups = new Map<string, JsonObject[]>();
  for (const entry of entries) {
    const id = String(entry.id);
    const group = groups.get(id) ?? [];
    groups.set(id, group);
    group.push(entry);
  }
  for (const [id, group] of groups)
    if (group.length > 1) groups.set(id, [...new Map(group.map((one) => [suffixOf(one, ALL_FIELDS), one])).values()]);
  return groups;
}

/** Gives the page's entries with ids that differ, in their order, and the guids that this page shows to be shared. */
export function separateIds(
  entries: JsonObject[],
  remembered: Remembered,
): { entries: JsonObject[]; shared: SharedIds } {
  const earlierLinks = new Map(remembered.earlier.map(([mark, link]) => [keyPart(mark), link]));
  const shared: SharedIds = {};
  const ids = new Map<JsonObject, string>();
  for (const [id, group] of groupById(entries)) {
    const name = shortDigest(id);
    const earlierLink = earlierLinks.get(name);
    let sharing = remembered.shared[name];
    if (!sharing && earlierLink !== undefined) {
      // An entry that an earlier page had has moved down the feed, or this is an older version of it.
      if (group.every((entry) => suffixOf(entry) === earlierLink)) continue;
      sharing = [0, earlierLink];
    }
    if (!sharing && group.length === 1) {
      ids.set(group[0] as JsonObject, id);
      continue;
    }
    sharing ??= newSharing(group, remembered.known);
    shared[name] = sharing;
    const [fieldSet, holder] = sharing;
    const taken = new Set<string>();
    // The oldest comes first, so that a newcomer which looks like it does not take its id.
    for (const entry of group.toReversed()) {
      const usual = suffixOf(entry, fieldSet);
      const suffix = taken.has(usual) ? suffixOf(entry, ALL_FIELDS) : usual;
      taken.add(suffix);
      ids.set(entry, suffix === holder ? id : `${id}#${suffix}`);
    }
  }
  return {
    entries: entries.flatMap((entry) => (ids.has(entry) ? { ...entry, id: ids.get(entry) ?? null } : [])),
    shared,
  };
}
