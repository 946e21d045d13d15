// RSS 0.9 to 2.0, Atom and JSON Feed, as records of one shape.

import { parseFeed } from 'feedsmith';
import { digest } from '../../base/digest.js';
import type { Doubt } from '../../base/doubts/doubt.js';
import { Failure } from '../../base/failures.js';
import { type PartLimit, partLimit } from '../../base/part-limits.js';
import { isJsonObject, type JsonObject, type JsonValue, parseJson, textOf } from '../../base/records/json.js';
import { absolute, resolveAddresses } from './addresses.js';
import { balance } from './balance.js';
import { checkMarkup } from './count-markup.js';
import { mendXml, notAFeed } from './feed-text.js';
import { type Entry, fromAtom, fromJson, fromRss, type Text } from './formats.js';
import { prepare } from './prepare.js';
import { plainTitle } from './titles.js';

/** An entry's fields as they were published. Stored keys are digests of these, so the list and its order are fixed. */
type Published = Record<
  'id' | 'url' | 'title' | 'summary' | 'content' | 'author' | 'published' | 'updated',
  string | null
>;

const HAS_ENTRIES = /<(?:[\w-]{1,40}:)?(?:item|entry)[\s>]/i;

export interface FeedReading {
  records: JsonObject[];
  doubt?: Doubt | undefined;
}

export function feedRecords(text: string, feedUrl: string, maxBodySize?: number): FeedReading {
  const { entries, owed = 0 } = text.trimStart().startsWith('{')
    ? { entries: jsonEntries(text, partLimit('JSON values', maxBodySize)) }
    : xmlEntries(text, partLimit('XML tags and attributes', maxBodySize));
  const identified = withIds(entries.map((entry) => asPublished(entry, feedUrl)));
  const records = entries.map((entry, at) => ({ ...identified[at], ...readableFields(entry, feedUrl) }));
  if (records.length >= owed) return { records };
  return { records, doubt: { kind: 'feed-unreadable', facts: { entries: owed, read: records.length } } };
}

/** What `xml:base` values, outermost first, make of the feed's URL. */
function baseOf(bases: (string | undefined)[], feedUrl: string): string {
  return bases.reduce<string>((base, part) => URL.parse(part ?? '', base)?.href ?? base, feedUrl);
}

function asPublished(entry: Entry, feedUrl: string): Published {
  const { id = null, url, bases, author = null, published = null, updated = null } = entry;
  const [title = null, summary = null, content = null] = [entry.title.value, entry.summary.value, entry.content.value];
  const link = url === undefined ? null : (URL.parse(url, baseOf(bases, feedUrl))?.href ?? url);
  return { id, url: link, title, summary, content, author, published, updated };
}

function readableFields(
  { title, summary, content, mediaSummary, enclosures, bases }: Entry,
  feedUrl: string,
): JsonObject {
  function resolved({ value, format, base }: Text): string | undefined {
    if (value === undefined || format === 'text') return value;
    const declared = [...bases, base].filter((part) => part !== undefined);
    return resolveAddresses(value, declared.length > 0 ? baseOf(declared, feedUrl) : undefined, feedUrl);
  }
  // A podcast often names one file twice, as an enclosure and as media:content.
  const files = new Map<string, JsonObject>();
  for (const { url: written, type, length = 0 } of enclosures) {
    const url = written && absolute(written, baseOf(bases, feedUrl));
    const known = Number.isSafeInteger(length) && length > 0;
    if (url && !files.has(url)) files.set(url, { url, type: type ?? null, length: known ? length : null });
  }
  return {
    title: plainTitle(title.value ?? '', title.format),
    summary: resolved(summary) ?? mediaSummary ?? null,
    content: resolved(content) ?? null,
    enclosures: [...files.values()],
  };
}

function xmlEntries(text: string, markup: PartLimit): { entries: Entry[]; owed?: number } {
  checkMarkup(text, markup);
  const xml = mendXml(text);
  // The parser refuses a feed with nothing in it.
  if (!HAS_ENTRIES.test(xml)) return { entries: [] };
  const { xml: balanced, entries: owed } = balance(xml);
  // Mending is guesswork, so it is only for a feed that cannot be read whole as it is.
  const asItIs = parseXml(xml);
  const entries = asItIs && asItIs.length >= owed ? asItIs : (parseXml(balanced) ?? asItIs);
  if (!entries) throw notAFeed(text);
  return { entries, owed };
}

function parseXml(mended: string): Entry[] | undefined {
  const { xml, channelBase } = prepare(mended);
  const parsed = tryParse(xml);
  if (parsed?.format === 'atom') return (parsed.feed.entries ?? []).map((entry) => fromAtom(entry, parsed.feed));
  if (!parsed || parsed.format === 'json') return undefined;
  return parsed.feed.items?.map((item) => fromRss(item, [parsed.feed.xml?.base, channelBase]));
}

function jsonEntries(text: string, values: PartLimit): Entry[] {
  let feed: JsonValue;
  try {
    feed = parseJson(text, values);
  } catch (error) {
    throw error instanceof Failure ? error : notAFeed(text);
  }
  if (!isJsonObject(feed) || !Array.isArray(feed.items)) throw notAFeed(text);
  if (feed.items.length === 0) return [];
  // An id is meant to be text, and one that is a long number would be rounded.
  const items = feed.items.filter(isJsonObject).map((item) => ({ ...item, id: textOf(item.id ?? '') }));
  const parsed = tryParse({ ...feed, items });
  if (parsed?.format !== 'json') throw notAFeed(text);
  return (parsed.feed.items ?? []).map((item) => fromJson(item, parsed.feed));
}

function tryParse(feed: unknown): ReturnType<typeof parseFeed<string>> | undefined {
  try {
    return parseFeed(feed);
  } catch {
    // The caller mends the feed and tries again, or reports that it is no feed.
    return undefined;
  }
}

/** The stand-ins for a missing id. The first change least often, and the last differ most surely. */
const STAND_INS: ((record: Published) => string | null)[] = [
  ({ url }) => url,
  ({ url, title, summary, content, published }) =>
    digest(JSON.stringify([url, title ?? summary ?? content, published])),
];

/** An entry with no id gets the first stand-in that no other has: those of a changelog may all link to one page. */
function withIds(records: Published[]): Published[] {
  for (const standIn of STAND_INS) {
    const holders = new Map<string | null, Published | undefined>();
    for (const record of records.filter(({ id }) => id === null)) {
      const id = standIn(record);
      holders.set(id, holders.has(id) ? undefined : record);
    }
    for (const [id, record] of holders) if (record) record.id = id;
  }
  return records.map((record) => ({ ...record, id: record.id ?? digest(JSON.stringify(record)) }));
}
