// Finds how a list is paged. A way of paging is written into the config only if a trial of it starts with the first
// page's records and goes on to new ones.

import { counted, formatCount } from '../../base/display.js';
import { describeDoubt, plainReader } from '../../base/doubts/doubt.js';
import type { JsonObject } from '../../base/records/json.js';
import { type Finding, literal, type Settings } from './draft.js';
import type { Clues, Guess } from './paging-clues.js';
import type { Probe, Trial } from './probe.js';

export interface PagedList {
  probe: Probe;
  name: string;
  /** A source that reads the first page. */
  base: Settings & { request: Settings };
  first: Trial;
  /** Equal for two readings of one record. */
  markOf(record: JsonObject): string;
  /** The records' path, if an empty page has an empty list there. */
  records: string | undefined;
}

export interface Paging {
  finding: Finding;
  /** The distinct records that were read. */
  records: JsonObject[];
  /** They are the whole list, or a run compares its keys with the server's total. */
  isChecked: boolean;
}

interface Tried extends Trial {
  settings: Settings & { paginate: Settings };
  /** `second-page`: new records came. `empty-page`: the server read the parameter, and had nothing more. */
  proof: 'second-page' | 'empty-page' | undefined;
  records: JsonObject[];
}

/** How servers refuse a page that lies past the end. */
const PAST_THE_END = [400, 404, 416, 422];
/** Bounds the requests that a server with many fields like `next` can cause. */
const MAX_NAMES_TRIED = 80;

export function distinct({ markOf }: Pick<PagedList, 'markOf'>, pages: JsonObject[][]): JsonObject[] {
  return [...new Map(pages.flat().map((record) => [markOf(record), record])).values()];
}

/** Whether the pages so far follow on from the first one. It is `undefined` while they cannot tell. */
function followsOn(
  { first, markOf }: PagedList,
  paginate: Settings,
  [own = [], ...later]: JsonObject[][],
): boolean | undefined {
  const known = new Set(own.map(markOf));
  const opening = first.pages[0]?.[0];
  if (opening && !known.has(markOf(opening))) return false;
  const second = later.find(({ length }) => length > 0);
  if (second === undefined) return undefined;
  const shared = second.filter((record) => known.has(markOf(record))).length;
  // An offset page must overlap the one before. Another may too, by an inclusive cursor or a record that was just added.
  if (paginate.type === 'offset' && !paginate.stable && (shared === 0 || second !== later[0])) return false;
  if (shared === second.length) return shared === 1 && own.length > 1 ? undefined : false;
  return shared <= Math.max(paginate.type === 'offset' ? 2 : 1, second.length / 4);
}

async function tryPaging(list: PagedList, settings: Tried['settings']): Promise<Tried> {
  const { paginate } = settings;
  // A second sweep of numbered pages would prove nothing more.
  const once = paginate.type === 'page' ? { ...settings, paginate: { ...paginate, stable: true } } : settings;
  const trial = await list.probe.trial(
    { ...list.base, ...literal(once) },
    (pages) => followsOn(list, paginate, pages) !== false,
  );
  const follows = trial.pages.length > 0 && followsOn(list, paginate, trial.pages);
  const ranDry = follows === undefined && trial.pages.length > 1 && paginate.type !== 'after' && !trial.failure;
  return {
    ...trial,
    settings,
    proof: follows ? 'second-page' : ranDry ? 'empty-page' : undefined,
    records: distinct(list, trial.pages),
  };
}

/** A rule for a list whose end the paginator took for a fault, if the trial shows that it was the end. */
function endRule(
  { records }: PagedList,
  { settings, pages, failure, doubt, records: read }: Tried,
  { total }: Clues,
): Settings | undefined {
  if (total && read.length < total.count) return undefined;
  const isNumbered = settings.paginate.type === 'page' || settings.paginate.type === 'offset';
  // With no total, a 400 may as well be a limit on how deep one may page.
  const isRefusal = PAST_THE_END.includes(failure?.status ?? 0) && (total !== undefined || failure?.status === 404);
  if (isNumbered && isRefusal) return { status: failure?.status, means: 'end' };
  const isEndless = doubt?.kind === 'endless-list' && pages.at(-1)?.length === 0;
  return isEndless ? { path: records ?? '$', equals: [], means: 'end' } : undefined;
}

async function tryVariant(list: PagedList, clues: Clues, variant: Settings): Promise<Tried> {
  const { total, hasMorePath } = clues;
  // A token or a link that is its own flag needs no second mention.
  const isOwnFlag = variant.path === hasMorePath;
  const paginate = { ...variant, hasMorePath: isOwnFlag ? undefined : hasMorePath, ...total?.setting };
  const tried = await tryPaging(list, { paginate });
  const rule = tried.proof && endRule(list, tried, clues);
  return rule ? tryPaging(list, { paginate, responses: [rule] }) : tried;
}

/** Whether the server reads any of these parameters. It is `undefined` if it refuses them. */
async function readsAny(list: PagedList, names: string[], value: Guess['value']): Promise<boolean | undefined> {
  const params = literal(Object.fromEntries(names.map((name) => [name, value])));
  const { pages, failure } = await list.probe.trial({
    ...list.base,
    request: { ...list.base.request, params },
    paginate: false,
  });
  if (failure) return undefined;
  const marks = ([page = []]: JsonObject[][]): string => page.map(list.markOf).join();
  return marks(pages) !== marks(list.first.pages);
}

async function* trials(list: PagedList, clues: Clues): AsyncIterable<Tried> {
  let left = MAX_NAMES_TRIED;
  for (const { names, value, variants } of clues.guesses) {
    if (names.length === 0 && left-- > 0) yield tryVariant(list, clues, variants[0] as Settings);
    // One request rules out all the names that a server ignores.
    if (left <= 0 || (names.length > 2 && (await readsAny(list, names, value)) === false)) continue;
    for (const param of names) {
      if (left-- <= 0 || !(await readsAny(list, [param], value))) continue;
      for (const { type, ...rest } of variants) yield tryVariant(list, clues, { type, param, ...rest });
    }
  }
}

function troubleIn({ name }: PagedList, { failure, doubt }: Trial): string | undefined {
  const wording = doubt && describeDoubt(doubt, plainReader(name));
  return failure?.message ?? (wording && `${wording.message} ${wording.remedy}`);
}

function proven(list: PagedList, { total }: Clues, tried: Tried): Paging {
  const { settings, records, pages, isWhole, proof } = tried;
  const read = `${counted(records.length, 'record')} in ${counted(pages.length, 'response')}`;
  const trouble = troubleIn(list, tried);
  const unsure = trouble === undefined ? [] : [`paging went wrong after ${read}: ${trouble}`];
  if (proof === 'empty-page')
    unsure.push('the server takes this paging, but had no second page of records to prove it on.');
  const { paginate } = settings;
  const isShort = total !== undefined && isWhole && records.length < total.count;
  // If the server's own links or tokens led to the end, its count is of something else.
  const isOtherCount = isShort && (paginate.type === 'link' || paginate.type === 'token');
  const noTotal = isOtherCount && { totalPath: undefined, totalHeader: undefined };
  if (isShort) {
    const remedy = isOtherCount
      ? 'Check whether it limits how deep one may page.'
      : `A run is in doubt until they agree. If it is an estimate, remove \`${Object.keys(total.setting)}\`.`;
    unsure.push(
      `the server counts ${formatCount(total.count)} records, and paging gave ${formatCount(records.length)}. ${remedy}`,
    );
  }
  const notes = proof === 'second-page' ? [`Proven on ${read}${isWhole ? ', to the end of the list' : ''}.`] : [];
  return {
    finding: { notes, unsure, settings: literal({ ...settings, paginate: { ...paginate, ...noTotal } }) },
    records,
    isChecked: isWhole || total !== undefined,
  };
}

function unproven(list: PagedList, { total, offer }: Clues): Paging {
  const records = distinct(list, list.first.pages);
  const got = counted(records.length, 'record');
  if (offer === undefined && total === undefined) {
    const unsure = [
      `one response gave ${got}, and no usual parameter led to more. If there are more, set \`paginate\`.`,
    ];
    return { finding: { unsure }, records, isChecked: list.first.isWhole };
  }
  const sign = total ? `counts ${formatCount(total.count)}` : `offers more in ${offer}`;
  const unsure = [
    `the server gave ${got} and ${sign}, but no usual way of paging led to them. Set \`paginate\` as its manual says.`,
  ];
  if (total === undefined) return { finding: { unsure }, records, isChecked: false };
  const notes = [
    'This is no way of paging. It only keeps a run in doubt for as long as it finds fewer records than the server counts.',
  ];
  return {
    finding: { notes, unsure, settings: literal({ paginate: { type: 'link', ...total.setting } }) },
    records,
    isChecked: true,
  };
}

export async function findPaging(list: PagedList, clues: Clues): Promise<Paging> {
  const { total, offer } = clues;
  let best: Tried | undefined;
  for await (const tried of trials(list, clues)) {
    if (tried.proof === undefined) continue;
    const isShort = total !== undefined && tried.isWhole && tried.records.length < total.count;
    const isEnough = tried.proof === 'second-page' || (total === undefined && (offer === undefined || tried.isWhole));
    if (isEnough && !isShort && troubleIn(list, tried) === undefined) return proven(list, clues, tried);
    if (tried.proof === 'second-page' && tried.records.length > (best?.records.length ?? 0)) best = tried;
  }
  return best ? proven(list, clues, best) : unproven(list, clues);
}
