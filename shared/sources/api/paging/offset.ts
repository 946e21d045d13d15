// Offsets over a list that moves. Each page is asked for so that it overlaps the last, and the overlap is the proof:
//
//   An *anchor* is a row that was on a proven page and has not been edited since, for an edit may have moved it.
//   A page is *proven* if it is at offset 0 or holds an anchor. Every row that has stood still, up to the end of a
//   proven page, has then been read.
//
//   proven ──► go on from its end, less the overlap
//   unproven, even if empty ──► widen the overlap, and step back twice as far each time until a page is proven
//
// *Short* means shorter than the longest page received, since a server may cap the size that was asked for.

import * as z from 'zod';
import type { Doubt } from '../../../base/doubts/doubt.js';
import type { JsonObject } from '../../../base/records/json.js';
import { type Marks, splitMarks } from './marks.js';
import { pagePaginator } from './page.js';
import { isLastPage, type Page, type Paginator, type Progress, pagingIgnored } from './paginator.js';
import { definePaginator, numberedKeys, param } from './paginator-type.js';

const offsetOptions = z.strictObject({
  type: z.literal('offset'),
  ...numberedKeys,
  param: param.default('offset'),
  first: z.int().min(0).default(0),
});

type OffsetOptions = z.output<typeof offsetOptions>;

interface OffsetState {
  offset: number;
  overlap: number;
  longest: number;
  /** The marks of the anchors, oldest first. The last `fresh` of them have not yet been seen on a second page. */
  anchors: string;
  fresh: number;
  /** The last proven page: the marks of its first and last rows, its length, and the offset just past it. */
  proven?: { head: string; tail: string; length: number; end: number } | undefined;
  /** The last step back, or 0 when going forward. */
  step: number;
  /** Two streaks: of short proven pages, and of full pages that stayed the same while the offset rose. */
  shorts: number;
  repeats: number;
  /** Steps back since the walk last gained ground, and the times that it fell back to the start. */
  backs: number;
  restarts: number;
  /**
   * The furthest offset from which the walk stepped back, and the steps back since then. They detect a walk that never
   * advances, because the list grows as fast as it is read.
   */
  furthest: number;
  treading: number;
  /**
   * Set if the next request only probes the list. `beyond` checks that nothing lies past a tail that keeps growing.
   * `size` asks for the first page again, to tell a small growing list from a capped page size. `end` looks one page
   * past the apparent end, since rows that a server withholds can leave a hole.
   */
  probe?: 'beyond' | 'size' | 'end' | undefined;
  /** The mark of the list's first key. Some servers answer an offset past the end with the first page. */
  opening?: string | undefined;
  /** The offset at which the list seemed to end, if a probe then found records further on. */
  hole?: number | undefined;
  /**
   * Set once a probe has found nothing at `end`. The rows before `end` may be new, or hidden by a page size that has
   * shrunk, so the walk goes on to `end` for at most `pages` more pages.
   */
  closing?: { end: number; pages: number } | undefined;
  /** Full pages since `longest` last rose. */
  fulls: number;
}

const MAX_ANCHORS = 200;
/**
 * A long page's anchors are this many of its last rows, and as many again spread over the rest. That leaves room for
 * the anchors of several pages.
 */
const ANCHORS_AT_END = 20;
const CLOSING_PAGES = 3;
const FULLS_BEFORE_SIZING = 5;
const MAX_REPEATS = 3;
const MAX_STEPS_BACK = 30;
const MAX_TREADING = 200;
const MAX_RESTARTS = 5;

function offsetPaginator(options: OffsetOptions, marks: Marks): Paginator<OffsetState> {
  function advance(before: OffsetState, page: Page): Progress<OffsetState> {
    const longest = Math.max(before.longest, page.length);
    const state = { ...before, longest, fulls: longest > before.longest ? 0 : before.fulls, probe: undefined };
    const reached = state.proven?.end ?? 0;
    if (before.probe === 'size') return { next: state, reached };
    if (before.probe === 'beyond') {
      const closing = page.length === 0 ? { end: offsetToAsk(before), pages: CLOSING_PAGES } : undefined;
      return { next: { ...state, shorts: 0, closing }, reached };
    }
    const known = splitMarks(state.anchors);
    const anchors = new Set(known);
    const anchorAt = anchors.size > 0 ? page.records.findIndex((row) => anchors.has(marks.version(row))) : -1;
    if (before.probe === 'end') return afterLookingBeyond(state, page, anchorAt >= 0);
    if (page.length === 0 && !state.proven && options.size !== undefined) return lookBeyond(state, page);
    if (anchorAt >= 0 || (state.offset === 0 && page.length > 0)) return goOn(state, page, known, anchorAt);
    if (page.length === 0 && endsEmpty(state, page)) return { reached: state.offset && reached };
    const further = state.offset > state.furthest;
    const tally = further ? { furthest: state.offset, treading: 0 } : { treading: state.treading + 1 };
    return stepBack({ ...state, ...tally }, options.param);
  }

  function lookBeyond(state: OffsetState, { more, total }: Page): Progress<OffsetState> {
    const reached = state.proven?.end ?? 0;
    const isSure = more === false || total === reached;
    return isSure ? { reached } : { next: { ...state, probe: 'end' }, reached };
  }

  /** Records beyond the apparent end may be new ones, so the walk tries once more to reach them. */
  function afterLookingBeyond(state: OffsetState, page: Page, holdsAnchor: boolean): Progress<OffsetState> {
    const reached = state.proven?.end ?? 0;
    if (page.length === 0 || holdsAnchor || page.records.some((row) => marks.key(row) === state.opening))
      return { reached };
    if (state.hole !== reached) return { next: { ...state, hole: reached }, reached };
    return { reached, doubt: { kind: 'hole-in-list', facts: { offset: reached, param: options.param } } };
  }

  function goOn(state: OffsetState, page: Page, known: string[], anchorAt: number): Progress<OffsetState> {
    const { offset, longest, proven: last } = state;
    const markAt = (index: number): string => (page.records[index] ? marks.version(page.records[index]) : '');
    const end = offset + page.length;
    const proven = { head: markAt(0), tail: markAt(page.records.length - 1), length: page.length, end };
    const short = page.length < longest;
    const moved = last !== undefined && state.step === 0 && markAt(last.end - 1 - offset) !== last.tail;
    const counts = moved && last.end > offset ? { drift: 1 } : undefined;
    const nothingNew = short && proven.tail === last?.tail && page.more !== true;
    const closing = state.closing && { ...state.closing, pages: state.closing.pages - 1 };
    const closed = closing !== undefined && (end >= closing.end || closing.pages === 0);
    if (closed || isLastPage(page, end, Math.max(longest, options.size ?? 0))) return { reached: end, counts };
    if (nothingNew) return { ...lookBeyond({ ...state, proven }, page), counts };

    const stayed = !short && state.step === 0 && (proven.head === last?.head || proven.tail === last?.tail);
    const repeats = stayed ? state.repeats + 1 : 0;
    const restarts = state.restarts + (last && anchorAt < 0 ? 1 : 0);
    if (repeats >= MAX_REPEATS) return { reached: end, doubt: pagingIgnored(options.param, offset) };
    if (restarts > MAX_RESTARTS) return { reached: end, doubt: unprovable(state, options.param) };

    const seen = sample(page.records, anchorAt).map(marks.version);
    const places = seen.map((mark) => known.indexOf(mark));
    const added = seen.slice(places.findLastIndex((place) => place >= 0) + 1);
    const gained = places.some((place) => place >= 0 && place >= known.length - state.fresh);
    const shorts = short && page.more !== true ? state.shorts + 1 : state.step && state.shorts;
    const fulls = state.fulls + (short ? 0 : 1);
    const mayBeGrowing = !short && fulls === FULLS_BEFORE_SIZING && longest < (options.size ?? Infinity);
    const probe = short && shorts >= 2 && !closing ? 'beyond' : mayBeGrowing ? 'size' : undefined;
    const next = {
      ...state,
      offset: end - Math.min(state.overlap, page.length - 1),
      anchors: [...known, ...added].slice(-MAX_ANCHORS).join(''),
      fresh: added.length + (gained || added.length > 0 ? 0 : state.fresh),
      backs: gained ? 0 : state.backs,
      step: 0,
      opening: offset === 0 && page.records[0] ? marks.key(page.records[0]) : state.opening,
    };
    return { next: { ...next, proven, shorts, repeats, restarts, fulls, probe, closing }, reached: end, counts };
  }

  return {
    first: {
      offset: 0,
      overlap: 1,
      longest: 0,
      anchors: '',
      fresh: 0,
      step: 0,
      shorts: 0,
      repeats: 0,
      backs: 0,
      restarts: 0,
      furthest: 0,
      treading: 0,
      fulls: 0,
    },
    ask: (state) => ({
      params: [{ in: options.in, name: options.param, value: options.first + offsetToAsk(state, options.size) }],
    }),
    isLookingBeyond: ({ probe }) => probe === 'end',
    advance,
  };
}

function offsetToAsk({ offset, probe, proven, longest }: OffsetState, size = 0): number {
  if (probe === 'end') return (proven?.end ?? 0) + (longest || size);
  if (probe === 'beyond' && proven) return proven.end + proven.length;
  return probe === 'size' ? 0 : offset;
}

/** An empty page proves the end only at the start of the list, just past a lone row, or at a server's stated limit. */
function endsEmpty({ offset, proven, step, backs }: OffsetState, page: Page): boolean {
  if (offset === 0) return true;
  if (step > 0) return false;
  return (proven?.length === 1 && proven.end === 1) || (page.more === false && page.body === null && backs > 1);
}

function stepBack(state: OffsetState, param: string): Progress<OffsetState> {
  const reached = state.proven?.end ?? 0;
  if (state.backs >= MAX_STEPS_BACK || state.treading >= MAX_TREADING)
    return { reached, doubt: unprovable(state, param) };
  const step = state.step > 0 ? state.step * 2 : Math.ceil(state.longest / 2);
  const overlap = Math.max(1, Math.min(state.overlap * 2, Math.floor(state.longest / 4)));
  return {
    next: { ...state, offset: Math.max(0, state.offset - step), overlap, step, backs: state.backs + 1 },
    reached,
    counts: state.step === 0 ? { drift: 1, stepsBack: 1 } : { stepsBack: 1 },
  };
}

/** Chooses the rows to keep as anchors, from the page's first known anchor on. */
function sample(records: readonly JsonObject[], anchorAt: number): JsonObject[] {
  const stride = Math.ceil(records.length / ANCHORS_AT_END);
  return records.filter((_, index) => {
    const fromEnd = records.length - 1 - index;
    return index === anchorAt || (index > anchorAt && (fromEnd < ANCHORS_AT_END || fromEnd % stride === 0));
  });
}

function unprovable({ longest, proven }: OffsetState, param: string): Doubt {
  return { kind: 'moving-list', facts: { by: 'overlap', offset: proven?.end ?? 0, param, pageLength: longest } };
}

export const offsetPaging = definePaginator({
  options: offsetOptions,
  create: (options, { marks }) => (options.stable ? pagePaginator(options, marks) : offsetPaginator(options, marks)),
});
