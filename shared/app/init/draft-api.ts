// Drafts an `api` source: its format, records, paging and key.
import { isUtf8 } from 'node:buffer';
import { counted } from '../../base/display.js';
import { WeirError } from '../../base/errors.js';
import { canonicalJson } from '../../base/records/fingerprint.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../base/records/json.js';
import { compilePath } from '../../base/records/path.js';
import { readDocument } from '../../formats/data/document.js';
import { encodingOf, type Format, isRowFormat } from '../../formats/data/formats.js';
import { feedEncoding } from '../../formats/feed/feed-text.js';
import { withQuery } from '../../net/wire/query.js';
import { envelopeFields, pathText } from '../../sources/offers.js';
import type { Access } from './access.js';
import { type Draft, type Finding, literal, type Settings, settingsOf } from './draft.js';
import { findKey, idField, type KeyContext, wholeRecordKey } from './find-key.js';
import { distinct, findPaging, type PagedList, type Paging } from './find-paging.js';
import { findRecords } from './find-records.js';
import { firstPosition, pagingClues } from './paging-clues.js';
import type { Probe, Sample, Trial } from './probe.js';
import { contentOf } from './sniff.js';

/** A larger response is taken for a whole file, and is asked for again only if it says that there is more. */
const LARGEST_PAGE_BYTES = 2 * 2 ** 20;
const CHANGE_TIME = /^(updated|modified|changed|last_?(updated|modified))(_?(at|on|time|date))?$/i;
const NAMES_SHOWN = 5;

/** A URL that asks for a later page would leave the earlier ones unread. */
async function fromFirstPage(probe: Probe, access: Access, given: Sample): Promise<{ url: string; sample: Sample }> {
  const query = new URLSearchParams(/\?(.*)/s.exec(access.url)?.[1]);
  const positions = [...query].flatMap(([name, value]) => {
    const first = firstPosition(name, value);
    return first === undefined ? [] : [{ name, first }];
  });
  // Some servers insist on the parameter.
  for (const keeps of positions.length > 0 ? [false, true] : []) {
    const url = withQuery(
      access.url,
      positions.map(({ name, first }) => [name, keeps ? [first] : []]),
    );
    const sample = await probe.sample({ type: 'api', request: { url }, ...access.settings });
    if (sample.status < 300 && contentOf(sample) === contentOf(given)) return { url, sample };
  }
  return { url: access.url, sample: given };
}

async function findEncoding(sample: Sample, format: Format): Promise<Finding> {
  const body = sample.isCut ? sample.body.subarray(0, sample.body.lastIndexOf('\n') + 1) : sample.body;
  if (isUtf8(body) || encodingOf({ ...sample, body }, { format }) !== 'utf-8') return {};
  const { encoding } = await feedEncoding({ ...sample, body });
  const unsure = [
    'the text is not UTF-8, and the server names no encoding. This is a guess, so check the letters in `weir preview`.',
  ];
  return { unsure, settings: { encoding } };
}

function recordsFinding(
  body: JsonValue,
  { resource }: Access,
  format: Format,
): Finding & { isSingle?: boolean | undefined; path?: string | undefined } {
  const { path, isSingle, others } = findRecords(body, resource, format === 'xml');
  const unsure = isSingle ? ['the response holds no plain list, so it is read as one record.'] : [];
  if (others.length > 0) unsure.push(`\`records\` could also be ${others.slice(0, NAMES_SHOWN).join(', ')}.`);
  return { settings: literal({ records: path }), unsure, isSingle, path };
}

/** The fields that differ in every record between two readings of one page, such as a signed link. */
function volatileFields(first: JsonObject[], again: JsonObject[]): string[] {
  const names = Object.keys(first[0] ?? {});
  const differs = (name: string): boolean =>
    first.every((record, at) => canonicalJson(record[name] ?? null) !== canonicalJson(again[at]?.[name] ?? null));
  const volatile = first.length === again.length ? names.filter(differs) : [];
  // If the ids differ too, the list has moved.
  const isSameList =
    idField(first, { resource: undefined, volatile }) === idField(first, { resource: undefined, volatile: [] });
  return isSameList && volatile.length < names.length ? volatile : [];
}

function incrementalHint([record = {}]: JsonObject[]): Finding {
  const field = Object.keys(record).find((name) => CHANGE_TIME.test(name));
  if (field === undefined) return {};
  return {
    notes: [
      'Every run reads the whole list. If the API can filter by time, name its parameter to read only what changed:',
      `incremental: { field: ${field}, param: ... }`,
    ],
  };
}

function requireRecords({ failure }: Trial): void {
  if (failure) throw new WeirError(`The response cannot be read, so nothing was written. ${failure.message}`);
}

export async function draftApi(probe: Probe, access: Access, given: Sample, format: Format): Promise<Draft> {
  const { url, sample } = await fromFirstPage(probe, access, given);
  const name = access.resource ?? 'records';
  const request = { url };
  const moved = url === access.url ? [] : ['The URL named a page of the list. This one starts with the first.'];
  const encoding = await findEncoding(sample, format);
  const findings: Finding[] = [
    { settings: { type: 'api' } },
    { notes: moved, settings: { request, ...access.settings, format: format === 'json' ? undefined : format } },
    encoding,
  ];
  const read = (response: Sample): Promise<JsonValue> => readDocument(response, { format, ...encoding.settings });
  const body = isRowFormat(format) ? [] : await read(sample);
  const place = recordsFinding(body, access, format);
  findings.push(place);

  const source: Settings = { ...settingsOf(findings), key: '$', paginate: false };
  const first = await probe.trial(source);
  if (first.failure?.message.includes('`csv.')) {
    const unsure = [
      `the file cannot be read until a key is set. ${first.failure.message}`,
      'the key is `id` unless you set `key`.',
    ];
    return { name, kind: 'a file', findings: [...findings, { unsure }] };
  }
  requireRecords(first);
  const [page = []] = first.pages;
  const isLarge = sample.isCut || sample.body.length > LARGEST_PAGE_BYTES;
  const again =
    isLarge || isRowFormat(format) || page.length === 0 ? undefined : await probe.sample(source, { again: true });
  const reread = again?.status === 200 ? compilePath(place.path ?? '$').select(await read(again)) : undefined;
  const volatile = Array.isArray(reread) ? volatileFields(page, reread.filter(isJsonObject)) : [];
  const ignore = volatile.length > 0 ? literal({ ignore: volatile.map((field) => pathText([field])) }) : undefined;

  const context: KeyContext = { resource: access.resource, volatile };
  const markOf = (record: JsonObject): string =>
    canonicalJson(
      volatile.length === 0
        ? record
        : Object.fromEntries(Object.entries(record).filter(([field]) => !volatile.includes(field))),
    );
  const id = idField(distinct({ markOf }, [page]), context);
  const base = { ...source, ...ignore, ...literal({ key: id ?? wholeRecordKey(page, context) }), request };
  const list: PagedList = { probe, name, base, first, markOf, records: place.path };
  const clues = pagingClues({
    fields: envelopeFields(sample, body, place.path),
    length: page.length,
    lastId: id === undefined ? undefined : { path: id, value: compilePath(id).get(page.at(-1) ?? null) ?? null },
    query: new URLSearchParams(/\?(.*)/s.exec(access.url)?.[1]),
  });
  const isWholeFile = place.isSingle || (isLarge && clues.offer === undefined && clues.total === undefined);
  const paging: Paging = isWholeFile
    ? { finding: {}, records: distinct(list, first.pages), isChecked: first.isWhole }
    : await findPaging(list, clues);
  const repeats = page.length - distinct(list, [page]).length;

  findings.push(
    paging.finding,
    findKey(paging.records, context, paging.isChecked),
    repeats > 0
      ? { notes: [`The first response has ${counted(repeats, 'exact duplicate')}. A duplicate gives no row.`] }
      : {},
    ignore
      ? { notes: ['These differed in every record between two readings of the first page.'], settings: ignore }
      : {},
    incrementalHint(page),
  );
  return { name, kind: isRowFormat(format) ? 'a file' : 'an API', findings };
}
