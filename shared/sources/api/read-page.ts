// One page of a list: its records, and what comes next.

import type { Doubt } from '../../base/doubts/doubt.js';
import type { HttpResponse } from '../../http/exchange.js';
import { isGone } from '../../http/failures.js';
import { wholeNumber } from '../../records/ids.js';
import type { JsonValue } from '../../records/json.js';
import { compilePath } from '../../records/path.js';
import { type Body, replyReader } from '../rest/read-reply.js';
import { recordFinder } from '../rest/records.js';
import { dataOf } from '../rest/task-data.js';
import type { Reading, TaskSpec, Walk } from '../source.js';
import { cursorOf } from './incremental/incremental.js';
import { type Lists, listId, type PageData, type PageEvidence } from './lists.js';
import type { Page } from './paging/paginator.js';
import { withParentFields } from './parent.js';
import { afterExpiry } from './restart.js';

type PageReading = Reading<PageData, PageEvidence>;
type ReadPage = (task: TaskSpec<PageData>, response: HttpResponse, walk: Walk) => Promise<PageReading>;

/** The last guard against a list with no end. */
const MAX_REQUESTS = 10_000_000;
const NOTHING: Body = { kind: 'body', body: null, text: '', ended: true };

export function pageReader(lists: Lists): ReadPage {
  const { config, paginator, incremental } = lists;
  const { paginate } = config;
  const readReply = replyReader(config);
  const findRecords = recordFinder(config.records, paginate !== undefined);
  const hasMore = paginate?.hasMorePath === undefined ? undefined : compilePath(paginate.hasMorePath);
  const totalAt = paginate?.totalPath === undefined ? undefined : compilePath(paginate.totalPath);
  const maxResults = (config.incremental?.type === 'token' ? undefined : config.incremental?.maxResults) ?? Infinity;

  function pageOf(reply: Body, response: HttpResponse, { list }: PageData): Page {
    const { records, length } = findRecords(reply);
    const total = wholeNumber(totalAt?.get(reply.body));
    return {
      response,
      body: reply.body,
      records: withParentFields(records, list.parent),
      length,
      more: reply.ended ? false : saysMore(hasMore?.get(reply.body)),
      total: total === undefined ? undefined : Number(total),
    };
  }

  function read(data: PageData, page: Page, walk: Walk): PageReading {
    const { list, step } = data;
    const { next, reached, swept, token, ...turn } = paginator.turn(data.state ?? paginator.first, page);
    const seen = incremental?.observe(page, walk, token);
    const newest = incremental?.later(data.newest, seen?.newest);
    const unread = data.unread || Boolean(seen?.unread) || turn.stranded;
    // Some servers count only on the first page, and give 0 on the rest.
    const total = page.total && page.total < (data.total ?? Infinity) ? page.total : (data.total ?? page.total);
    const followed = walk.mode === 'full' && list.parent && list.parent.seq <= (cursorOf(walk).parent?.seq ?? 0);
    const reading: PageReading = {
      records: seen?.records ?? page.records.map((value) => (followed ? { value, late: true } : { value })),
      tasks: [],
      counts: { ...turn.counts, ...(seen?.unread ? { noCursorField: seen.unread } : {}) },
    };

    if (Math.max(reached, total ?? 0) >= maxResults) {
      const parts = incremental?.split?.(list.filter, newest, walk);
      if (parts) {
        const tasks = parts.map((filter) => lists.task({ list: { ...list, filter }, step: 0 }));
        return { ...reading, tasks, counts: { ...reading.counts, splits: 1 } };
      }
      if (reached >= maxResults) return { ...reading, doubt: { kind: 'window-full', facts: { maxResults } } };
    }
    const doubt = turn.doubt ?? (next === undefined ? shortfall(reached, total, totalAt?.text) : endless(step));
    if (doubt !== undefined) return { ...reading, doubt };

    const id = listId(list);
    if (next === undefined) return { ...reading, evidence: { id, swept, end: { list, step, newest, unread } } };
    const tasks = [lists.task({ ...data, step: step + 1, state: next, newest, unread, total })];
    return { ...reading, tasks, evidence: swept && { id, swept } };
  }

  return async (task, response, walk) => {
    const data = dataOf(task);
    const reply = await readReply(response, task.url);
    const readBody = (body: Body): PageReading => {
      const reading = read(data, pageOf(body, response, data), walk);
      return reading.doubt ? { ...reading, doubt: { ...reading.doubt, parent: data.list.parent?.key } } : reading;
    };
    if (reply.kind === 'body') return readBody(reply);
    if (isGone(response.status) && data.list.parent && data.state === undefined)
      return { ...readBody(NOTHING), counts: { notFound: 1 } };
    if (response.status === 404 && paginator.isPastEnd?.(data.state ?? paginator.first)) return readBody(NOTHING);
    return afterExpiry(lists, data, reply, response.status);
  };
}

/** `hasMorePath` may name a flag, or a link or number that is null on the last page. */
function saysMore(value: JsonValue | undefined): boolean | undefined {
  return value === undefined ? undefined : Boolean(value) && value !== 'false' && value !== '0';
}

function shortfall(found: number, total: number | undefined, path: string | undefined): Doubt | undefined {
  if (path === undefined) return undefined;
  if (total === undefined) return found > 0 ? { kind: 'short-of-total', facts: { path, found } } : undefined;
  return found < total ? { kind: 'short-of-total', facts: { path, found, total } } : undefined;
}

function endless(step: number): Doubt | undefined {
  return step < MAX_REQUESTS ? undefined : { kind: 'endless-list', facts: { cause: 'requests', limit: MAX_REQUESTS } };
}
