// RSS 0.9 to 2.0, Atom and JSON Feed, as records of one shape.
import { type AtomFeed, type JsonFeed, parseFeed, type RdfFeed, type RssFeed } from 'feedsmith';
import { digest } from '../../digest.js';
import { isJsonObject, type JsonObject, type JsonValue, parseJson, textOf } from '../../records/json.js';
import { mendXml, notAFeed } from './feed-text.js';

type Field = 'id' | 'url' | 'title' | 'summary' | 'content' | 'author' | 'published' | 'updated';
/** `bases` are the `xml:base` values around the link, outermost first. */
type Entry = Partial<Record<Field, string | undefined>> & { bases?: (string | undefined)[] };
type Person = { name?: string; email?: string };

const HAS_ENTRIES = /<(?:[\w-]{1,40}:)?(?:item|entry)[\s>]/i;

export function feedRecords(text: string, feedUrl: string): JsonObject[] {
  const entries = text.trimStart().startsWith('{') ? jsonEntries(text) : xmlEntries(text);
  return entries.map((entry) => toRecord(entry, feedUrl));
}

function toRecord({ bases = [], ...entry }: Entry, feedUrl: string): JsonObject {
  const resolve = (base: string, part: string | undefined): string => URL.parse(part ?? '', base)?.href ?? base;
  const url =
    entry.url === undefined ? undefined : (URL.parse(entry.url, bases.reduce(resolve, feedUrl))?.href ?? entry.url);
  const { title = null, summary = null, content = null, author = null, published = null, updated = null } = entry;
  const id = entry.id ?? url ?? digest(JSON.stringify([title ?? summary ?? content, published]));
  return { id, url: url ?? null, title, summary, content, author, published, updated };
}

function xmlEntries(text: string): Entry[] {
  const xml = mendXml(text);
  // The parser refuses a feed with nothing in it.
  if (!HAS_ENTRIES.test(xml)) return [];
  const parsed = parseOrRefuse(xml, text);
  if (parsed.format === 'atom') return (parsed.feed.entries ?? []).map((entry) => fromAtom(entry, parsed.feed));
  if (parsed.format === 'json' || !parsed.feed.items) throw notAFeed(text);
  const entries = parsed.feed.items.map((item) => fromRss(item, parsed.feed.xml?.base));
  return withDistinctIds(entries);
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
  const parsed = parseOrRefuse({ ...feed, items }, text);
  if (parsed.format !== 'json') throw notAFeed(text);
  return (parsed.feed.items ?? []).map((item) => fromJson(item, parsed.feed));
}

function parseOrRefuse(feed: unknown, text: string): ReturnType<typeof parseFeed<string>> {
  try {
    return parseFeed(feed);
  } catch {
    throw notAFeed(text);
  }
}

/** Items with no guid that all link to one page, as a changelog's do, are told apart by what they say. */
function withDistinctIds(entries: Entry[]): Entry[] {
  const uses = new Map<string | undefined, number>();
  for (const { id, url } of entries) if (id === undefined) uses.set(url, (uses.get(url) ?? 0) + 1);
  return entries.map((entry) => {
    const shared = entry.id === undefined && entry.url !== undefined && uses.get(entry.url) !== 1;
    return shared
      ? { ...entry, id: digest(JSON.stringify([entry.url, entry.title ?? entry.summary, entry.published])) }
      : entry;
  });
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
