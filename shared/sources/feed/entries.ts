// RSS 0.9 to 2.0, Atom and JSON Feed, as records of one shape.
import { type AtomFeed, type JsonFeed, parseFeed, type RdfFeed, type RssFeed } from 'feedsmith';
import { digest } from '../../digest.js';
import { isJsonObject, type JsonObject, type JsonValue, parseJson, textOf } from '../../records/json.js';
import { balance } from './balance.js';
import { mendXml, notAFeed } from './feed-text.js';

type Field = 'id' | 'url' | 'title' | 'summary' | 'content' | 'author' | 'published' | 'updated';
/** `bases` are the `xml:base` values around the link, outermost first. */
type Entry = Partial<Record<Field, string | undefined>> & { bases?: (string | undefined)[] };
type FeedRecord = Record<Field, string | null>;
type Person = { name?: string; email?: string };

const HAS_ENTRIES = /<(?:[\w-]{1,40}:)?(?:item|entry)[\s>]/i;

export interface FeedReading {
  records: JsonObject[];
  doubt?: string | undefined;
}

export function feedRecords(text: string, feedUrl: string): FeedReading {
  const { entries, owed = 0 } = text.trimStart().startsWith('{') ? { entries: jsonEntries(text) } : xmlEntries(text);
  const records = withIds(entries.map((entry) => toRecord(entry, feedUrl)));
  if (records.length >= owed) return { records };
  const doubt = `The feed holds ${owed} entries, and only ${records.length} could be read. Read it with a \`parse\` hook.`;
  return { records, doubt };
}

function toRecord({ bases = [], ...entry }: Entry, feedUrl: string): FeedRecord {
  const resolve = (base: string, part: string | undefined): string => URL.parse(part ?? '', base)?.href ?? base;
  const url =
    entry.url === undefined ? undefined : (URL.parse(entry.url, bases.reduce(resolve, feedUrl))?.href ?? entry.url);
  const { title = null, summary = null, content = null, author = null, published = null, updated = null } = entry;
  return { id: entry.id ?? null, url: url ?? null, title, summary, content, author, published, updated };
}

function xmlEntries(text: string): { entries: Entry[]; owed?: number } {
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

function parseXml(xml: string): Entry[] | undefined {
  const parsed = tryParse(xml);
  if (parsed?.format === 'atom') return (parsed.feed.entries ?? []).map((entry) => fromAtom(entry, parsed.feed));
  if (!parsed || parsed.format === 'json') return undefined;
  return parsed.feed.items?.map((item) => fromRss(item, parsed.feed.xml?.base));
}

function jsonEntries(text: string): Entry[] {
  let feed: JsonValue;
  try {
    feed = parseJson(text);
  } catch {
    throw notAFeed(text);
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
    return undefined;
  }
}

/** What can stand for an id, from the most lasting to the most telling. */
const STAND_INS: ((record: FeedRecord) => string | null)[] = [
  ({ url }) => url,
  ({ url, title, summary, content, published }) =>
    digest(JSON.stringify([url, title ?? summary ?? content, published])),
];

/** An entry with no id gets the first stand-in that no other has: those of a changelog may all link to one page. */
function withIds(records: FeedRecord[]): FeedRecord[] {
  for (const standIn of STAND_INS) {
    const holders = new Map<string | null, FeedRecord | undefined>();
    for (const record of records.filter(({ id }) => id === null)) {
      const id = standIn(record);
      holders.set(id, holders.has(id) ? undefined : record);
    }
    for (const [id, record] of holders) if (record) record.id = id;
  }
  return records.map((record) => ({ ...record, id: record.id ?? digest(JSON.stringify(record)) }));
}

function fromRss(item: RssFeed.Item<string> & RdfFeed.Item<string>, base: string | undefined): Entry {
  const { guid, dc, atom } = item;
  const permalink = guid?.isPermaLink !== false && /^https?:\/\//.test(guid?.value ?? '') ? guid?.value : undefined;
  return {
    id: guid?.value ?? item.rdf?.about,
    url: item.link ?? pageLink(atom?.links) ?? permalink ?? item.enclosures?.[0]?.url,
    bases: [base, item.xml?.base],
    title: item.title ?? dc?.titles?.[0],
    summary: item.description ?? dc?.descriptions?.[0] ?? item.itunes?.summary,
    content: item.content?.encoded,
    author: names(item.authors) ?? dc?.creators?.join(', ') ?? item.itunes?.author,
    published: item.pubDate ?? dc?.dates?.[0] ?? atom?.published,
    updated: atom?.updated,
  };
}

function fromAtom(entry: AtomFeed.Entry<string>, feed: AtomFeed.Feed<string>): Entry {
  return {
    id: entry.id,
    url: pageLink(entry.links),
    bases: [feed.xml?.base, entry.xml?.base],
    title: entry.title?.value,
    summary: entry.summary?.value,
    content: entry.content?.value,
    author: names(entry.authors ?? entry.source?.authors ?? feed.authors),
    published: entry.published,
    updated: entry.updated,
  };
}

function fromJson(item: JsonFeed.Item<string>, feed: JsonFeed.Feed<string>): Entry {
  return {
    id: item.id,
    url: item.url ?? item.external_url,
    title: item.title,
    summary: item.summary,
    content: item.content_html ?? item.content_text,
    author: names(item.authors ?? feed.authors),
    published: item.date_published,
    updated: item.date_modified,
  };
}

function pageLink(links: AtomFeed.Link<string>[] = []): string | undefined {
  const alternates = links.filter(({ rel = 'alternate' }) => rel === 'alternate');
  return (alternates.find(({ type }) => type === 'text/html') ?? alternates[0])?.href;
}

function names(people: Person[] | undefined): string | undefined {
  return people?.flatMap(({ name, email }) => name ?? email ?? []).join(', ') || undefined;
}
