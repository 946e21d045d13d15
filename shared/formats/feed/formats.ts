// Where RSS, Atom and JSON Feed keep each part of an entry.
import type { AtomFeed, JsonFeed, RdfFeed, RssFeed } from 'feedsmith';
import { takeBase } from './prepare.js';
import type { TextFormat } from './titles.js';

export interface Text {
  value: string | undefined;
  format: TextFormat;
  /** The element's own `xml:base`. */
  base?: string | undefined;
}

interface Enclosure {
  url?: string | undefined;
  type?: string | undefined;
  length?: number | undefined;
}

export interface Entry extends Record<'id' | 'url' | 'author' | 'published' | 'updated', string | undefined> {
  /** The `xml:base` values around the entry's fields, outermost first. */
  bases: (string | undefined)[];
  title: Text;
  summary: Text;
  mediaSummary?: string | undefined;
  content: Text;
  enclosures: Enclosure[];
}

type Person = { name?: string; email?: string };
type Media = NonNullable<RssFeed.Item<string>['media']>;

export function fromRss(item: RssFeed.Item<string> & RdfFeed.Item<string>, bases: Entry['bases']): Entry {
  const { guid, dc, atom } = item;
  const { value, base } = takeBase(item.description);
  const permalink = guid?.isPermaLink !== false && /^https?:\/\//.test(guid?.value ?? '') ? guid?.value : undefined;
  return {
    id: guid?.value ?? item.rdf?.about,
    url: item.link ?? pageLink(atom?.links) ?? permalink ?? item.enclosures?.[0]?.url,
    bases: [...bases, item.xml?.base],
    title: { value: item.title ?? dc?.titles?.[0], format: 'unlabelled' },
    summary: { value: value ?? dc?.descriptions?.[0] ?? item.itunes?.summary, base, format: 'unlabelled' },
    mediaSummary: mediaSummary(item.media),
    content: { ...takeBase(item.content?.encoded), format: 'html' },
    enclosures: [...(item.enclosures ?? []), ...linkedFiles(atom?.links), ...mediaFiles(item.media)],
    author: names(item.authors) ?? dc?.creators?.join(', ') ?? item.itunes?.author,
    published: item.pubDate ?? dc?.dates?.[0] ?? atom?.published,
    updated: atom?.updated,
  };
}

export function fromAtom(entry: AtomFeed.Entry<string>, feed: AtomFeed.Feed<string>): Entry {
  return {
    id: entry.id,
    url: pageLink(entry.links),
    bases: [feed.xml?.base, entry.xml?.base],
    title: atomText(entry.title),
    summary: atomText(entry.summary),
    mediaSummary: mediaSummary(entry.media),
    content: atomText(entry.content),
    enclosures: [...linkedFiles(entry.links), ...mediaFiles(entry.media)],
    author: names(entry.authors ?? entry.source?.authors ?? feed.authors),
    published: entry.published,
    updated: entry.updated,
  };
}

export function fromJson(item: JsonFeed.Item<string>, feed: JsonFeed.Feed<string>): Entry {
  return {
    id: item.id,
    url: item.url ?? item.external_url,
    bases: [],
    title: { value: item.title, format: 'text' },
    summary: { value: item.summary, format: 'text' },
    content: { value: item.content_html ?? item.content_text, format: item.content_html ? 'html' : 'text' },
    enclosures: (item.attachments ?? []).map((file) => ({
      url: file.url,
      type: file.mime_type,
      length: file.size_in_bytes,
    })),
    author: names(item.authors ?? feed.authors),
    published: item.date_published,
    updated: item.date_modified,
  };
}

function atomText({ value, type = 'text', xml }: AtomFeed.Content = {}): Text {
  // Atom 0.3 gives a media type, such as text/html.
  return { value, base: xml?.base, format: /html/i.test(type) ? 'html' : 'text' };
}

function linkedFiles(links: AtomFeed.Link<string>[] = []): Enclosure[] {
  return links.filter(({ rel }) => rel === 'enclosure').map(({ href, type, length }) => ({ url: href, type, length }));
}

function mediaContents({ contents = [], groups = [] }: Media): NonNullable<Media['contents']> {
  return [...contents, ...groups.flatMap((group) => group.contents ?? [])];
}

function mediaFiles(media: Media = {}): Enclosure[] {
  return mediaContents(media).map(({ url, type, fileSize }) => ({ url, type, length: fileSize }));
}

function mediaSummary(media: Media = {}): string | undefined {
  const holders = [media, ...(media.groups ?? []), ...mediaContents(media)];
  return holders.find(({ description }) => description?.value)?.description?.value;
}

function pageLink(links: AtomFeed.Link<string>[] = []): string | undefined {
  const alternates = links.filter(({ rel = 'alternate' }) => rel === 'alternate');
  return (alternates.find(({ type }) => type === 'text/html') ?? alternates[0])?.href;
}

function names(people: Person[] | undefined): string | undefined {
  return people?.flatMap(({ name, email }) => name ?? email ?? []).join(', ') || undefined;
}
