// A rule with `detail` makes each record of two pages. The list gives no record itself. It gives a task for each detail
// page, which carries the list's half of the record (its *card*), and that task gives the whole record.
//
// So a record is never stored by halves, and each detail is retried, paced, budgeted and resumed alone, as any page is.
// The cost is a task for each pair of a list and a detail. A list that kept its details to itself would need none, but
// a long one could outlast every invocation, and one broken detail would fail them all.
import { digest } from '../../base/digest.js';
import { Failure } from '../../base/failures.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { keyReader, type SourceRecord } from '../../base/records/identify.js';
import { type JsonObject, parseJson, stringifyJson } from '../../base/records/json.js';
import { MAX_URL_LENGTH } from '../../base/url-limits.js';
import { VERSION } from '../../base/version.js';
import type { Extraction } from '../../formats/html/page.js';
import { authFacts } from '../../net/auth/registry.js';
import { isSignOut } from '../../net/auth/sign-out.js';
import type { DetailTasks, Reading } from '../source.js';
import { wallFailure } from '../wall-failure.js';
import { emptyFailure, type PageRecords } from './page-records.js';
import { LINK_FIELD, type SiteOptions } from './schema.js';
import { isHttp, type Scope } from './scope.js';
import { taskOfPage } from './starts.js';
import { type Counts, count, type DetailData, type SiteData, type SiteTask } from './task.js';
import { isSignInUrl } from './walls/sign-in.js';

type SiteConfig = SourceOptions & SiteOptions;
type SiteReading = Reading<SiteData>;

export interface ReadPageFacts {
  task: SiteTask;
  /** Where the page answered, and its identity. */
  url: URL;
  identity: string;
  /** The origin that the page's start URL redirected to, if any. */
  origin: string | undefined;
  /** What the rules found. There are none if the `parse` hook read the page. */
  extractions: Extraction[];
  text: string;
}

export interface Details extends DetailTasks<SiteData> {
  /** Gives a list's reading its details' tasks, and a detail's records their cards. Other readings stay as they are. */
  complete(reading: SiteReading, page: ReadPageFacts): SiteReading;
}

/** The cards on one page that link to one detail page. */
interface Linked {
  page: SiteTask;
  rule: number;
  cards: Set<string>;
}

export function siteDetails(config: SiteConfig, scope: Scope, records: PageRecords): Details | undefined {
  const { lists } = records;
  if (lists.length === 0) return undefined;
  const { name, key, blocked, follow, hooks, timeZone } = config;
  const cardDigests = lists.map(({ list }) => digest(JSON.stringify([VERSION, timeZone, list])).slice(0, 8));
  const { hasSession } = authFacts(config.auth);

  /** The rule names the link, so `follow` has no say in it. */
  function detailUrl(link: unknown): URL | undefined {
    const url = typeof link === 'string' && link.length <= MAX_URL_LENGTH ? URL.parse(link) : null;
    return url && isHttp(url) && !(hasSession && isSignOut(url.pathname + url.search)) ? url : undefined;
  }

  function linkedOn({ task, identity, extractions, text }: ReadPageFacts, counts: Counts): Map<string, Linked> {
    const linked = new Map<string, Linked>();
    for (const { rule: read, records: found } of extractions) {
      const rule = lists.findIndex(({ list }) => list === read);
      if (rule < 0) continue;
      const sizeBefore = linked.size;
      for (const { [LINK_FIELD]: link, ...card } of found) {
        const url = detailUrl(link);
        // A detail is as deep as its list, so that `maxDepth` never parts a record's halves.
        const page = url && scope.task(url, task.depth);
        // An address such as `#` leads nowhere, and would give all the cards one key.
        if (page === undefined || page.identity === identity) {
          count(counts, 'noDetailLink');
          continue;
        }
        const pair = `detail ${rule} ${identity} ${page.identity}`;
        const { cards } = linked.get(pair) ?? (linked.set(pair, { page, rule, cards: new Set() }).get(pair) as Linked);
        const json = stringifyJson(card);
        // With the default key, only one of the cards can be the record.
        if (key || cards.size === 0) cards.add(json);
        else if (!cards.has(json)) count(counts, 'conflicts');
      }
      if (found.length > 0 && linked.size === sizeBefore && !lists[rule]?.list.allowEmpty)
        throw emptyFailure('`detail.link` finds no link in any record', text);
    }
    return linked;
  }

  /** A link that no rule reads is fetched only for its own links, which the detail's task can follow instead. */
  function isOnlyForLinks({ url, depth }: SiteTask): boolean {
    const { pathname, search, hash } = new URL(url);
    const isInReach = follow && depth <= (follow.maxDepth ?? Number.POSITIVE_INFINITY);
    return isInReach && !hooks.parse && records.rulesFor(pathname + search + hash).length === 0;
  }

  function withDetailTasks(reading: SiteReading, facts: ReadPageFacts): SiteReading {
    const counts = { ...reading.counts };
    const linked = linkedOn(facts, counts);
    if (linked.size === 0) return { ...reading, counts };
    const pages = new Set([...linked.values()].map(({ page }) => page.identity));
    const taken = new Set(
      reading.tasks.filter((link) => pages.has(link.identity) && isOnlyForLinks(link)).map(({ identity }) => identity),
    );
    const details = [...linked].map(([identity, { page, rule, cards }]): SiteTask => {
      const detail: DetailData = {
        list: facts.identity,
        rule,
        digest: cardDigests[rule] as string,
        cards: `[${[...cards].join(',')}]`,
        follows: taken.has(page.identity) || undefined,
      };
      return { ...page, identity, data: { kind: 'detail', origin: facts.origin, detail } };
    });
    return {
      ...reading,
      tasks: details.concat(reading.tasks.filter(({ identity }) => !taken.has(identity))),
      counts,
      summary: reading.summary && { ...reading.summary, records: reading.summary.records + details.length },
      // A page cache would be one more copy of the cards for `erase` to find, and would spare one body in many.
      uncacheable: true,
    };
  }

  function withCards(reading: SiteReading, { task, url }: ReadPageFacts, { list, cards }: DetailData): SiteReading {
    const asked = new URL(task.url);
    // Other checks need the task's last reading, and a card that has moved to another page of its list has none.
    if (blocked && asked.pathname !== url.pathname && isSignInUrl(url, asked))
      throw wallFailure({ kind: 'sign-in', facts: { url: task.url, at: url.origin + url.pathname } }, name);
    const whole = reading.records.flatMap((half) =>
      (parseJson(cards) as JsonObject[]).map((card): SourceRecord => ({ ...half, value: { ...card, ...half.value } })),
    );
    return {
      ...reading,
      records: whole,
      // A key that two lists give then stays with the first, and does not change back and forth.
      owner: list,
      // `erase` finds the task by its record's URL, which after a redirect is not the task's own.
      evidence: url.href === task.url ? undefined : url.href,
    };
  }

  const readKey = keyReader(key);
  const cardsOf = ({ data }: SiteTask): JsonObject[] =>
    data?.detail ? (parseJson(data.detail.cards) as JsonObject[]) : [];

  function keyOfCard(card: JsonObject, { url }: SiteTask): string | undefined {
    // A `record` hook or a `transform` may need any of the card's values, and may change the key.
    if (hooks.record || config.transform) return undefined;
    try {
      return readKey({ value: card, key: scope.identity(new URL(url)) });
    } catch (error) {
      // The key needs a field of the detail page.
      if (error instanceof Failure) return undefined;
      throw error;
    }
  }

  /** The task is still fetched, for its links and its other cards. The record's key keeps it out of rows and archive. */
  function withoutValues(task: SiteTask, keys: ReadonlySet<string>): SiteData | undefined {
    if (task.data?.detail === undefined) return task.data;
    const cards = cardsOf(task).map((card) => {
      const own = keyOfCard(card, task);
      if (own === undefined || !keys.has(own)) return card;
      const isInKey = (field: string): boolean => keyOfCard({ ...card, [field]: null }, task) !== own;
      return Object.fromEntries(Object.entries(card).filter(([field]) => isInKey(field)));
    });
    return { ...task.data, detail: { ...task.data.detail, cards: stringifyJson(cards) } };
  }

  return {
    keysOf: (task) => cardsOf(task).flatMap((card) => keyOfCard(card, task) ?? []),
    withoutValues,
    withoutList: (page) =>
      cardDigests.map((digest, rule) => ({
        ...page,
        data: { kind: 'detail', detail: { list: page.identity, rule, digest, cards: '[{}]' } },
      })),
    isDetail: (data) => data?.detail !== undefined,
    isOutdated: (data) => data?.detail !== undefined && data.detail.digest !== cardDigests[data.detail.rule],
    listOf: (data) => data?.detail && taskOfPage(scope, data.detail.list),
    complete: (reading, page) =>
      page.task.data?.detail ? withCards(reading, page, page.task.data.detail) : withDetailTasks(reading, page),
  };
}
