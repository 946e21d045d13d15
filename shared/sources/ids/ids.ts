// The `ids` source. Each task asks for one id or one range of ids, or for the latest id.

import { excerpt } from '../../base/excerpt.js';
import { Failure, isGone } from '../../base/failures.js';
import type { HttpResponse } from '../../base/http.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { least, wholeNumber } from '../../base/records/ids.js';
import type { JsonObject } from '../../base/records/json.js';
import { compilePath } from '../../base/records/path.js';
import { doomedBackfill } from '../rest/doomed-backfill.js';
import { explains429, type Reply, replyReader } from '../rest/read-reply.js';
import { recordFinder } from '../rest/records.js';
import { dataOf } from '../rest/task-data.js';
import type { Reading, Source, TaskSpec, Walk } from '../source.js';
import { cursorTools, highestAsked, type IdsEvidence, nextCursor, openGaps } from './cursor.js';
import { addedTask, block, firstBlock, type IdsData, idValues, openingTasks, requestOf, span } from './plan.js';
import { merge, outside, type Range, readRanges, within, writeRanges } from './ranges.js';
import type { IdsOptions } from './schema.js';

type IdsReading = Reading<IdsData, IdsEvidence>;

export function idsSource(config: SourceOptions & IdsOptions): Source<IdsData, IdsEvidence> {
  const readReply = replyReader(config);
  const findRecords = recordFinder(config.records, config.step !== undefined, true);
  const latestAt = compilePath(config.latest?.path ?? '$');
  const idFields = ['id', ...(config.key?.length === 1 ? config.key : [])].reverse().map(compilePath);
  const idOf = (record: JsonObject): bigint | undefined =>
    idFields.map((field) => wholeNumber(field.get(record))).find((id) => id !== undefined);
  const rechecked = new WeakMap<Walk, Range[]>();

  function readLatest(reply: Reply, walk: Walk): IdsReading {
    if (reply.kind === 'refusal') throw reply.failure;
    const latest = wholeNumber(latestAt.get(reply.body));
    if (latest === undefined) {
      const where = config.latest?.path === undefined ? 'The body of `latest`' : `\`latest.path\` (${latestAt.text})`;
      throw new Failure('fatal', `${where} is not a whole number. The body starts: ${excerpt(reply.text)}`);
    }
    const last = least(latest, config.to ?? latest);
    return {
      records: [],
      tasks: firstBlock(config, walk, last, 1),
      evidence: { highest: String(last) },
    };
  }

  function gapsIn(range: Range, records: readonly JsonObject[]): Range[] {
    if (range[0] === range[1] && records.length > 0) return [];
    const ids = records.map(idOf).filter((id) => id !== undefined);
    // If the records do not show their ids, only their number can be checked.
    if (ids.length === 0 && BigInt(records.length) > range[1] - range[0]) return [];
    return outside(merge(ids.map((id) => [id, id])), range);
  }

  /** Whether an incremental walk would have left these ids alone. */
  function isBehind(walk: Walk, range: Range): boolean {
    if (walk.mode !== 'full' || range[1] > highestAsked(config, walk)) return false;
    const gaps = rechecked.get(walk) ?? openGaps(walk);
    rechecked.set(walk, gaps);
    return within(gaps, range).length === 0;
  }

  async function read(task: TaskSpec<IdsData>, response: HttpResponse, walk: Walk): Promise<IdsReading> {
    const { ids = '', opens = '', added } = dataOf(task);
    const reply = await readReply(response, task.url);
    const [range] = readRanges(ids);
    if (!range) return readLatest(reply, walk);
    if (reply.kind === 'refusal' && !isGone(response.status)) throw reply.failure;
    // Here a rule that means `end` says that there is nothing at these ids.
    const records = reply.kind === 'refusal' || reply.ended || reply.body === null ? [] : findRecords(reply).records;
    const gaps = gapsIn(range, records);
    if (added)
      return {
        records: records.map((value) => ({ value })),
        tasks: [],
        counts: gaps.length > 0 ? { notFound: 1 } : undefined,
      };
    const late = isBehind(walk, range);
    const highest = config.latest === undefined && range[1] === config.to ? String(range[1]) : undefined;
    const missing = gaps.reduce((sum, [first, last]) => sum + Number(last - first) + 1, 0);
    return {
      records: records.map((value) => (late ? { value, late } : { value })),
      tasks: readRanges(opens).flatMap((rest) => block(config, rest, task.depth + 1)),
      counts: missing > 0 ? { gaps: missing } : undefined,
      evidence: missing > 0 || highest ? { highest, gaps: writeRanges(gaps) } : undefined,
    };
  }

  function* open(walk: Walk): Iterable<TaskSpec<IdsData>> {
    const { first, last = first } = span(config, walk);
    if (config.deletes && walk.mode === 'backfill' && (first < config.from || last > (config.to ?? last))) {
      throw doomedBackfill('The backfill reaches outside `from` and `to`');
    }
    yield* openingTasks(config, walk);
  }

  const urls = [config.request.url, ...(config.latest ? [config.latest.url] : [])];
  return {
    traits: {
      origins: [...new Set(urls.map((url) => new URL(url).origin))],
      reconcileMs: config.reconcile,
      asks: { fixed: [config.request, config.records ?? null, String(config.from)] },
    },
    cursors: cursorTools(config, idOf),
    open,
    addedId: (id) => addedTask(config, id),
    request: (task) => requestOf(config, dataOf(task)),
    placeholders: (task) => idValues(config, dataOf(task)) ?? {},
    responses: { explains429: explains429(config) },
    read,
    review: async (walk, evidence) => ({ cursor: await nextCursor(config, walk, evidence) }),
  };
}
