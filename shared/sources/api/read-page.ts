// One page of a list: its records, and what comes next.

import type { Doubt } from '../../base/doubts/doubt.js';
import type { DisorderedList } from '../../base/doubts/lists.js';
import { isGone } from '../../base/failures.js';
import type { HttpResponse } from '../../base/http.js';
import { wholeNumber } from '../../base/records/ids.js';
import type { JsonValue } from '../../base/records/json.js';
import { compilePath } from '../../base/records/path.js';
import { offerFinder } from '../offers.js';
import type { Body } from '../rest/read-reply.js';
import { recordFinder } from '../rest/records.js';
import { dataOf } from '../rest/task-data.js';
import type { Reading, Walk } from '../source.js';
import { walkFor } from './each-cursor.js';
import { formatReplyReader } from './files/format-reply.js';
import { type ReadPage, streamedFormat } from './files/read-file.js';
import { combinationId } from './for-each.js';
import { cursorOf } from './incremental/incremental.js';
import { newestFirst, type OrderVerdict } from './incremental/newest-first.js';
import { aboutList, type List, type Lists, listId, type PageData, type PageEvidence } from './lists.js';
import { lostParams } from './paging/keep-filter.js';
import type { Page, Progress } from './paging/paginator.js';
import { markWidth, tallyFor, totalPlace } from './paging/tally.js';
import { requestOf, withParentFields } from './parent.js';
import { afterExpiry, afterLostPage } from './restart.js';

type PageReading = Reading<PageData, PageEvidence>;

/** Stops an endless list that no other check has caught. */
const MAX_REQUESTS = 10_000_000;
/** How servers refuse a page that lies past the end. */
const OUT_OF_RANGE = [400, 404, 410, 416, 422];
const NOTHING: Body = { kind: 'body', body: null, text: '', ended: true };

export function pageReader(lists: Lists): ReadPage {
  const { config, paginator, incremental } = lists;
  const paginate = config.paginate || undefined;
  const findOffer = offerFinder(config.records);
  const tally = tallyFor(config);
  const ordered = newestFirst(config, incremental);
  const tokenField = config.incremental?.type === 'token' ? config.incremental.field : undefined;
  const ownToken = tokenField === undefined ? undefined : compilePath(tokenField);
  const readReply = formatReplyReader(config);
  const isStreamed = streamedFormat(config) !== undefined;
  const findRecords = recordFinder(config.records, paginate !== undefined);
  const hasMore = paginate?.hasMorePath === undefined ? undefined : compilePath(paginate.hasMorePath);
  const totalIn = totalPlace(config);
  const totalAt = totalIn && 'path' in totalIn ? compilePath(totalIn.path) : undefined;
  const maxResults = (config.incremental?.type === 'token' ? undefined : config.incremental?.maxResults) ?? Infinity;

  function pageOf(reply: Body, response: HttpResponse, { list }: PageData): Page {
    const { records, length } = findRecords(reply);
    const total = wholeNumber(
      totalIn && 'header' in totalIn ? response.headers[totalIn.header] : totalAt?.get(reply.body),
    );
    return {
      response,
      body: reply.body,
      records: withParentFields(records, list.parent),
      length,
      more: reply.ended ? false : saysMore(hasMore?.get(reply.body)),
      total: total === undefined ? undefined : Number(total),
    };
  }

  /** Raises a doubt if the list ended because no token was found, while the response offers a next page elsewhere. */
  function unusedOffer(
    { state }: PageData,
    page: Page,
    { noToken }: Pick<Progress<unknown>, 'noToken'>,
  ): Doubt | undefined {
    if (noToken === undefined || config.paginate === false || page.more === false) return undefined;
    const offer = findOffer(page, {
      isFirstPage: state === undefined,
      ownToken: ownToken?.get(page.body) ?? ownToken?.get(page.records.at(-1) ?? null),
      flagsOnly: noToken === 'empty',
    });
    return offer && { kind: 'next-page-unread', facts: { ...offer, paginates: paginate !== undefined } };
  }

  function strayLink({ list }: PageData, next: unknown): Doubt | undefined {
    const link = paginate?.type === 'link' ? paginator.ask(next).link : undefined;
    if (link === undefined) return undefined;
    const [{ origin }, firstUrl] = [new URL(link), lists.request({ list, step: 0 }).url];
    const [param] = origin === new URL(firstUrl).origin ? [] : lostParams(link, firstUrl);
    return param === undefined ? undefined : { kind: 'link-lost-filter', facts: { origin, param } };
  }

  /** With `stopAtCursor`, the paginator is told that a page behind the cursor is the list's last. */
  function advance(data: PageData, page: Page): Progress<unknown> & { order?: OrderVerdict | undefined } {
    const state = data.state ?? paginator.first;
    const progress = paginator.advance(state, page);
    const order = ordered?.judge(page.records, data.list, data.descent, progress.sweep ?? data.sweep ?? 1);
    return order?.isLast
      ? { ...paginator.advance(state, { ...page, more: false }), noToken: undefined, order }
      : { ...progress, order };
  }

  function afterDisorder(
    data: PageData,
    facts: DisorderedList,
    sweep = 1,
  ): Pick<PageReading, 'tasks' | 'doubt' | 'counts'> {
    if (facts.within === 'page' || data.rechecks) return { tasks: [], doubt: { kind: 'out-of-order', facts } };
    const state = sweep > 1 ? paginator.sweep?.(sweep) : undefined;
    const again = { ...data, step: data.step + 1, state, descent: undefined, rechecks: true } as const;
    return { tasks: [lists.task(again)], counts: { restarts: 1 } };
  }

  function read(data: PageData, page: Page, walk: Walk, gone?: true): PageReading {
    const { list, step } = data;
    const { next, reached, sweep, token, order, ...progress } = advance(data, page);
    const seen = incremental?.observe(page, walk, token);
    // In a list that is newest first, a later page is newer only after a burst, of which it may show just a part.
    const newest = order ? (data.newest ?? seen?.newest) : incremental?.later(data.newest, seen?.newest);
    const tooOld = ordered?.tooOld(walk);
    const kept = tooOld ? seen?.records.filter(({ value }) => !tooOld(value)) : seen?.records;
    const unread = data.unread || Boolean(seen?.unread) || progress.stranded;
    const total = lowestTotal(data.total, page, data.state === undefined || paginator.isAtStart?.(data.state) === true);
    const followed =
      walk.mode === 'full' &&
      config.refresh !== 'always' &&
      list.parent &&
      list.parent.seq <= (cursorOf(walk).parent?.seq ?? 0);
    const reading: PageReading = {
      records: kept ?? page.records.map((value) => (followed ? { value, late: true } : { value })),
      tasks: [],
      owner: config.conflicts === 'last' ? undefined : ownerOf(list),
      counts: { ...progress.counts, ...(seen?.unread ? { noCursorField: seen.unread } : {}) },
    };

    if (order?.disorder) return { ...reading, ...afterDisorder(data, order.disorder, sweep ?? data.sweep) };
    if (Math.max(reached, total ?? 0) >= maxResults) {
      const parts = incremental?.split?.(list.filter, newest, walk);
      if (parts) {
        const tasks = parts.map((filter) => lists.task({ list: { ...list, filter }, step: 0 }));
        return { ...reading, tasks, counts: { ...reading.counts, splits: 1 } };
      }
      if (reached >= maxResults) return { ...reading, doubt: { kind: 'window-full', facts: { maxResults } } };
    }
    const doubt =
      progress.doubt ??
      (next === undefined
        ? (unusedOffer(data, page, progress) ?? uncounted(reached, total, totalIn))
        : (endless(step) ?? strayLink(data, next)));
    if (doubt !== undefined) return { ...reading, doubt };

    const id = listId(list);
    const width = step === 0 ? markWidth(total) : data.width;
    const cameWhole = step === 0 && next === undefined;
    const isTallied = sweep !== undefined || (totalIn && !(cameWhole && tally.count(page) >= (total ?? 0)));
    const place = { sweep: sweep ?? data.sweep ?? 1, width, mustMark: sweep !== undefined };
    // Two sweeps stop at different records behind the cursor, so those are not compared.
    const swept = isTallied ? tally.swept(order ? { ...page, records: order.wanted } : page, place) : undefined;
    if (next === undefined) {
      const end = { list, step, newest, unread, gone, total: gone || order?.isLast ? undefined : total };
      return { ...reading, evidence: { id, swept, end } };
    }
    const task = lists.task({
      ...data,
      step: step + 1,
      state: next,
      newest,
      unread,
      total,
      width,
      descent: order?.descent,
    });
    // The list's count tells the walk's size only if no other list, window or stop at the cursor is part of the walk.
    const isWholeWalk = !incremental && !list.each && !list.parent && !config.job;
    const walkSize = isWholeWalk && total && reached > 0 ? Math.ceil((total * (step + 1)) / reached) : undefined;
    const chained = isStreamed || paginator.isSnapshot?.(data.state ?? paginator.first, page) ? undefined : step + 1;
    return { ...reading, tasks: [{ ...task, walkSize, chained }], evidence: swept && { id, swept } };
  }

  return async (task, response, walk, { parsed, isRepeat }) => {
    const data = dataOf(task);
    const reply = parsed ?? (await readReply(response, task.url));
    const readBody = (body: Body, gone?: true): PageReading => {
      const page = pageOf(body, response, data);
      if (isRepeat && paginator.isSnapshot?.(data.state ?? paginator.first, page)) return afterLostPage(lists, data);
      const reading = read(data, page, walkFor(walk, data.list.each), gone);
      return reading.doubt ? { ...reading, doubt: aboutList(reading.doubt, data.list) } : reading;
    };
    if (reply.kind === 'body') return readBody(reply);
    if (isGone(response.status) && data.list.parent && data.state === undefined)
      return { ...readBody(NOTHING, true), counts: { notFound: 1 } };
    const state = data.state ?? paginator.first;
    if (response.status === 404 && paginator.isPastEnd?.(state)) return readBody(NOTHING);
    if (OUT_OF_RANGE.includes(response.status) && paginator.isLookingBeyond?.(state)) return readBody(NOTHING);
    return afterExpiry(lists, data, reply, response.status);
  };
}

/** Names the list among those of its source, whatever its filter. */
function ownerOf({ each, parent }: List): string | undefined {
  return each || parent ? combinationId(each) + (parent ? requestOf(parent) : '') : undefined;
}

/** `hasMorePath` may name a flag, or a link or number that is null on the last page. */
function saysMore(value: JsonValue | undefined): boolean | undefined {
  return value === undefined ? undefined : Boolean(value) && value !== 'false' && value !== '0';
}

/** Some servers count only on the first page, and give 0 on the rest. So only an empty first page can lower it to 0. */
function lowestTotal(before: number | undefined, { total, length }: Page, isFirstPage: boolean): number | undefined {
  if (before === undefined || total === undefined) return before ?? total;
  return total > 0 || (isFirstPage && length === 0) ? Math.min(before, total) : before;
}

function uncounted(found: number, total: number | undefined, place: ReturnType<typeof totalPlace>): Doubt | undefined {
  if (place === undefined || total !== undefined || found === 0) return undefined;
  return { kind: 'short-of-total', facts: { ...place, found } };
}

function endless(step: number): Doubt | undefined {
  return step < MAX_REQUESTS ? undefined : { kind: 'endless-list', facts: { cause: 'requests', limit: MAX_REQUESTS } };
}
