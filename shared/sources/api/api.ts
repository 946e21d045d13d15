import { digest } from '../../base/digest.js';
import { Failure } from '../../base/failures.js';
import { itemsOf, mapParts, onePart, type Parts, type Regroup, regroupInMemory } from '../../base/parts.js';
import { doomedBackfill } from '../rest/doomed-backfill.js';
import { explains429 } from '../rest/read-reply.js';
import { dataOf } from '../rest/task-data.js';
import type { OpenInputs, Source, SourceTraits, TaskSpec, Walk } from '../source.js';
import { cursorTools } from './cursor-tools.js';
import { walkFor } from './each-cursor.js';
import { fileReader, streamedFormat, streamRequest, unpacker } from './files/read-file.js';
import { combinationId, combinationsOf, eachValues } from './for-each.js';
import { originsOf } from './list-request.js';
import { type Lists, listsOf, type PageData, type PageEvidence } from './lists.js';
import { type Followed, parentRows, parentValuesForSet } from './parent.js';
import { reconcileMsOf } from './parent-checks.js';
import { pageReader } from './read-page.js';
import { review } from './review.js';
import type { ApiConfig } from './schema.js';
import { sharedKeyJudge } from './versions.js';

export function apiSource(config: ApiConfig, lists: Lists = listsOf(config)): Source<PageData, PageEvidence> {
  const { incremental } = lists;
  const filters = (walk: Walk): Iterable<unknown> => incremental?.filters(walk) ?? [undefined];
  const combinations = combinationsOf(config);

  function* firstPages(whole: Walk, parents: Partial<Followed>[]): Iterable<TaskSpec<PageData>> {
    for (const each of combinations) {
      const walk = walkFor(whole, each);
      for (const { row, isNew, isUnchanged } of parents) {
        if (isUnchanged && !incremental && walk.cursor !== undefined) continue;
        // A new parent's records may be older than the cursor.
        for (const filter of filters(isNew && walk.mode === 'incremental' ? { ...walk, mode: 'full' } : walk)) {
          yield lists.task({ list: { ...(each && { each }), filter, parent: row }, step: 0 });
        }
      }
    }
  }

  async function openInParts(
    walk: Walk,
    inputs: OpenInputs,
    regroup: Regroup,
  ): Promise<Parts<Iterable<TaskSpec<PageData>>>> {
    if (walk.mode === 'backfill' && !incremental) {
      throw new Failure('fatal', `--from and --to need \`incremental\`, which "${config.name}" does not have.`);
    }
    if (config.deletes && incremental?.precedesStart?.(walk))
      throw doomedBackfill('--from is before `incremental.start`');
    if (config.parent === undefined) return onePart(() => firstPages(walk, [{}]));
    return mapParts(await parentRows(config, walk, inputs, regroup), (parents) => firstPages(walk, parents));
  }

  return {
    traits: {
      origins: originsOf(config),
      streams: streamedFormat(config) !== undefined,
      keepsLast: config.conflicts === 'last',
      confirmsDeletes: editsCanHide(config),
      reconcileMs: reconcileMsOf(config),
      parent: config.parent,
      asks: withFormat(asksOf(config), config),
      // The values are no part of `asks`, so that adding one leaves the others' cursors alone.
      scopeDigest: config.forEach && digest(combinations.map(combinationId).sort().join()),
    },
    cursors: cursorTools(lists),
    async *open(walk, inputs) {
      yield* itemsOf(await openInParts(walk, inputs, regroupInMemory));
    },
    openInParts,
    request(task) {
      const request = lists.request(dataOf(task));
      return { ...request, ...streamRequest(config, request.method) };
    },
    responses: { explains429: explains429(config), unpack: unpacker(config) },
    read: fileReader(config, pageReader(lists)),
    placeholders(task) {
      const { each, parent } = dataOf(task).list;
      return { ...eachValues(each), ...parentValuesForSet(parent) };
    },
    judgeSharedKey: sharedKeyJudge(lists),
    review: (walk, evidence) => review(lists, walk, evidence),
  };
}

/** The page size, the lookback and the like change how the same records are asked for, and so are left out. */
function asksOf({ request, records, paginate, incremental, parent, fromParent }: ApiConfig): SourceTraits['asks'] {
  const paging = paginate ? { ...paginate, size: undefined, sizeParam: undefined } : undefined;
  const { type, field, param, start } = incremental ?? {};
  return { fixed: { request, records, paging, parent, type: type ?? 'time', field, param, start }, loose: fromParent };
}

/** A file that is read in another way gives other records, and a bookmark in it no longer holds. */
function withFormat(asks: SourceTraits['asks'], { format = 'json', csv, encoding }: ApiConfig): SourceTraits['asks'] {
  return format === 'json' && encoding === undefined
    ? asks
    : { ...asks, fixed: [asks?.fixed, { format, csv, encoding }] };
}

/** Whenever a list takes several requests, an edit can move an unread record into a part that has been read. */
function editsCanHide({ paginate, incremental }: ApiConfig): boolean {
  if (incremental && 'endParam' in incremental && incremental.endParam !== undefined) return true;
  return !!paginate && !('stable' in paginate && paginate.stable);
}
