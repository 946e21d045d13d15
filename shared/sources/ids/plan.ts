// Which ids a walk asks for. A long range opens a block at a time, so that forty million ids are never forty million
// open tasks: a few tasks of each block open the next, and any one of them is enough.

import { Failure } from '../../base/failures.js';
import type { HttpRequest } from '../../base/http.js';
import { least, wholeNumber } from '../../base/records/ids.js';
import { exactNumber } from '../../base/records/json.js';
import { buildRequest, identityOf } from '../rest/build-request.js';
import { fillRequest, type Values } from '../rest/placeholders.js';
import type { TaskSpec, Walk } from '../source.js';
import { highestAsked, openGaps } from './cursor.js';
import { cover, type Range, readRanges, writeRanges } from './ranges.js';
import type { IdsOptions } from './schema.js';

export interface IdsData {
  /** The ids of this request. The one that asks for `latest` has none. */
  ids?: string | undefined;
  /** The ids after this block. */
  opens?: string | undefined;
  /** It was given to `weir add`, and so says nothing of the cursor. */
  added?: true;
}

const BLOCK_REQUESTS = 1000;
const OPENERS = new Set([0, BLOCK_REQUESTS / 2, BLOCK_REQUESTS - 1]);

/** The values of `{id}`, or of `{from}` and `{to}`. The request for `latest` has none. */
export function idValues({ step }: IdsOptions, { ids }: IdsData): Values | undefined {
  const [range] = readRanges(ids ?? '');
  if (!range) return undefined;
  const [from = 0, to = 0] = range.map((id) => exactNumber(String(id)));
  return step === undefined ? { id: from } : { from, to };
}

export function requestOf(options: IdsOptions, data: IdsData): HttpRequest {
  const values = idValues(options, data);
  if (!values) return { url: options.latest?.url ?? '', method: 'GET', headers: headersForLatest(options) };
  return buildRequest(fillRequest(options.request, values));
}

function headersForLatest({ request, latest }: IdsOptions): Record<string, string> {
  return new URL(request.url).origin === new URL(latest?.url ?? request.url).origin ? request.headers : {};
}

function taskOf(options: IdsOptions, data: IdsData, depth: number): TaskSpec<IdsData> {
  const request = requestOf(options, data);
  return { identity: identityOf(request, [data.ids, data.opens]), url: request.url, depth, data };
}

/** Its identity is its own, so that it never stands in for a task of the walk. */
export function addedTask(options: IdsOptions, id: string): TaskSpec<IdsData> {
  if (!/^\d+$/.test(id)) throw new Error('it is not an id');
  const data = { ids: String(BigInt(id)), added: true } as const;
  const request = requestOf(options, data);
  return { identity: identityOf(request, [data.ids, 'added']), url: request.url, depth: 0, data };
}

/** The first and last of the walk's new ids. `last` is absent if it must come from the `latest` request. */
export function span(options: IdsOptions, walk: Walk): { first: bigint; last: bigint | undefined } {
  const bound = (name: 'from' | 'to'): bigint | undefined => {
    const text = walk.mode === 'backfill' ? walk.range?.[name] : undefined;
    if (text === undefined || wholeNumber(text) !== undefined) return wholeNumber(text);
    throw new Failure('fatal', `--${name} is "${text}", which is not an id: give a whole number.`);
  };
  const first = walk.mode === 'incremental' ? highestAsked(options, walk) + 1n : (bound('from') ?? options.from);
  const last = bound('to');
  if (last !== undefined && last < first)
    throw new Failure('fatal', 'The backfill ends before it starts: check --from and --to.');
  return { first, last: last ?? (options.latest ? undefined : options.to) };
}

export function block(options: IdsOptions, [first, last]: Range, depth: number): TaskSpec<IdsData>[] {
  const step = BigInt(options.step ?? 1);
  const end = least(last, first + step * BigInt(BLOCK_REQUESTS) - 1n);
  const rest = end < last ? writeRanges([[end + 1n, last]]) : undefined;
  return [...cover([[first, end]], step)].map((range, index) =>
    taskOf(options, { ids: writeRanges([range]), opens: OPENERS.has(index) ? rest : undefined }, depth),
  );
}

function rechecks(options: IdsOptions, walk: Walk): Iterable<Range> {
  return walk.mode === 'incremental' ? cover(openGaps(walk), BigInt(options.step ?? 1)) : [];
}

/** The walk's first block, once its last id is known. `earlier` tasks were needed to learn that id. */
export function firstBlock(options: IdsOptions, walk: Walk, last: bigint, earlier: number): TaskSpec<IdsData>[] {
  const { first } = span(options, walk);
  const [opener, ...others] = block(options, [first, last], 0);
  if (!opener) return [];
  let walkSize = earlier + Number((last - first) / BigInt(options.step ?? 1)) + 1;
  for (const _ of rechecks(options, walk)) walkSize++;
  return [{ ...opener, walkSize }, ...others];
}

export function* openingTasks(options: IdsOptions, walk: Walk): Iterable<TaskSpec<IdsData>> {
  const { last } = span(options, walk);
  yield* last === undefined ? [taskOf(options, {}, 0)] : firstBlock(options, walk, last, 0);
  for (const range of rechecks(options, walk)) yield taskOf(options, { ids: writeRanges([range]) }, 0);
}
