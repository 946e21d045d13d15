// A source's server, and all that it has ever held: the truth that the output is judged by.
import type { DoubtKind } from '../../../shared/base/doubts/doubt.js';
import type { HttpRequest } from '../../../shared/base/http.js';
import type { Chance } from '../chance.js';
import type { Answer } from './answer.js';
import type { Lie } from './lie.js';

/** A page of a site, or the whole list of an API. It is replaced, never changed. */
export interface Page {
  links: readonly number[];
  /** Each key's value: a number that is new with every edit. */
  items: Readonly<Record<string, number>>;
}

export type Pages = ReadonlyMap<number, Page>;

export const JSON_HEADERS = { 'content-type': 'application/json' };

export interface OriginSetting {
  name: string;
  chance: Chance;
  now: () => number;
  skewMs: number;
}

/** Where a record has its value and the number of its response, unless the origin says otherwise. */
export const USUAL_FIELDS = { value: 'v', served: 'served' };

/** A record with the usual fields also has `id`, and `alt`, which is `x` and the id, for `--rekey` to move to. */
export interface Origin {
  name: string;
  /** The keys of the config that say how it is read. */
  options: Record<string, unknown>;
  history: History;
  fields?: typeof USUAL_FIELDS;
  /** An edit during a walk can move a record to where that walk does not look. */
  editsHide?: boolean;
  /** Each record carries `served`, which the config ignores, so that a row can be traced to its response. */
  answer(request: HttpRequest, url: URL, served: number): Answer;
  change(): void;
  /** A URL to add by hand: mostly a new page that nothing links to. */
  addable?(): string;
  lie?: Lie;
  /** Whether what the origin truly did since this time is reason for such a doubt. */
  mayRaise?(kind: DoubtKind, since: number): boolean;
}

export type History = ReturnType<typeof historyOf>;

/** A walk starts at page 0. */
export function historyOf(first: Pages, now: () => number, maxDepth = Infinity) {
  const states = [{ from: 0, pages: first }];
  const latest = () => states[states.length - 1].pages;
  const since = (time: number) =>
    states
      .slice(
        Math.max(
          0,
          states.findLastIndex(({ from }) => from < time),
        ),
      )
      .map(({ pages }) => pages);

  return {
    latest,
    since,
    set(id: number, page: Page | undefined) {
      const pages = new Map(latest());
      if (page) pages.set(id, page);
      else pages.delete(id);
      states.push({ from: now(), pages });
    },
    /** The keys that any whole walk since `time` had to meet: on one page all along, and behind links that stayed. */
    lasting(time: number, { unedited }: { unedited: boolean }): Set<string> {
      const all = since(time);
      const keys = new Set<string>();
      const depths = new Map([[0, 0]]);
      for (const [id, depth] of depths) {
        const versions = all.flatMap((pages) => pages.get(id) ?? []);
        if (versions.length < all.length) continue;
        for (const [key, value] of Object.entries(versions[0].items))
          if (versions.every(({ items }) => (unedited ? items[key] === value : key in items))) keys.add(key);
        for (const link of depth < maxDepth ? versions[0].links : [])
          if (!depths.has(link) && versions.every(({ links }) => links.includes(link))) depths.set(link, depth + 1);
      }
      return keys;
    },
    /** Whether any page has given the key this value since `time`. */
    gave: (time: number, key: string, value: number) =>
      since(time).some((pages) => [...pages.values()].some(({ items }) => items[key] === value)),
  };
}
