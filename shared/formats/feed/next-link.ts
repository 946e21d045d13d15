// The link to a feed's next page: `rel="next"` in Atom or in RSS's `atom:link`, and JSON Feed's `next_url`.
import { Parser } from 'htmlparser2';
import { isJsonObject, type JsonValue, parseJson } from '../../base/records/json.js';
import { absolute } from './addresses.js';

const NEXT = /^\s*(?:https?:\/\/www\.iana\.org\/assignments\/relation\/)?next\s*$/i;
/** Most feeds have one page, and are spared a second parse. */
const MAY_HAVE_NEXT = /next\s*["']/i;

/** It is absolute, unless it is no URL at all. */
export function nextLink(text: string, feedUrl: string): string | undefined {
  return text.trimStart().startsWith('{') ? inJson(text, feedUrl) : inXml(text, feedUrl);
}

function inJson(text: string, feedUrl: string): string | undefined {
  if (!text.includes('"next_url"')) return undefined;
  let feed: JsonValue;
  try {
    feed = parseJson(text);
  } catch {
    // Only a `parse` hook can have read such a body, and it is no JSON Feed.
    return undefined;
  }
  const link = isJsonObject(feed) && typeof feed.next_url === 'string' ? feed.next_url.trim() : '';
  return link ? absolute(link, feedUrl) : undefined;
}

function inXml(text: string, feedUrl: string): string | undefined {
  if (!MAY_HAVE_NEXT.test(text)) return undefined;
  let link: string | undefined;
  let base = feedUrl;
  let openEntries = 0;
  const localName = (tag: string): string => tag.slice(tag.indexOf(':') + 1);
  const isEntry = (tag: string): boolean => ['item', 'entry'].includes(localName(tag));
  const parser = new Parser(
    {
      onopentag(tag, { rel = '', href = '', 'xml:base': ownBase }) {
        if (isEntry(tag)) openEntries++;
        // An entry's own link leads to the next article, and not to the next page.
        if (openEntries > 0) return;
        const name = localName(tag);
        const against = ownBase === undefined ? base : absolute(ownBase, base);
        if (['feed', 'rss', 'channel'].includes(name)) base = against;
        if (name === 'link' && NEXT.test(rel) && href.trim()) link ??= absolute(href.trim(), against);
      },
      onclosetag(tag) {
        if (isEntry(tag)) openEntries--;
      },
    },
    { xmlMode: true, lowerCaseTags: true },
  );
  parser.end(text);
  return link;
}
