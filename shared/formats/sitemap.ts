// Reads a sitemap a slice at a time and builds no tree, so that 50 MB cost little more than the bytes and the URLs.
import { Parser } from 'htmlparser2';
import { decoderFor } from '../base/decode-text.js';
import { startOf } from '../base/excerpt.js';
import { Failure } from '../base/failures.js';
import type { HttpResponse } from '../base/http.js';
import { MAX_URL_LENGTH } from '../base/url-limits.js';
import { declaredEncoding } from '../net/wire/charset.js';
import { decompress, isGzip } from '../net/wire/decompress.js';

export const MAX_SITEMAP_BYTES = 50 * 2 ** 20;

const SLICE_BYTES = 64 * 1024;
const MAX_XML_NESTING = 64;

export interface SitemapEntry {
  kind: 'page' | 'sitemap';
  /** Empty if the entry has none that can be read. */
  location: string;
  modified?: string | undefined;
}

interface TextSink {
  write(text: string): void;
  end(): void;
}

/** For each root, the element that is an entry, and those in it that hold the URL and the time. */
const FORMATS = new Map<string, { kind: SitemapEntry['kind']; entry: string; location: string; modified?: string }>([
  ['urlset', { kind: 'page', entry: 'url', location: 'loc', modified: 'lastmod' }],
  ['sitemapindex', { kind: 'sitemap', entry: 'sitemap', location: 'loc', modified: 'lastmod' }],
  ['rss', { kind: 'page', entry: 'item', location: 'link' }],
  ['feed', { kind: 'page', entry: 'entry', location: 'link', modified: 'updated' }],
]);

export class NotASitemap extends Failure {
  constructor(start: string) {
    super('parse', `This is not a sitemap. It starts: ${JSON.stringify(startOf(start))}`);
  }
}

/** Tells the format by the content, since names and content types are often wrong. */
export function readSitemap(
  response: Pick<HttpResponse, 'headers' | 'body'>,
  onEntry: (entry: SitemapEntry) => void,
): void {
  const body = isGzip(response.body) ? decompress(response.body, 'gzip', MAX_SITEMAP_BYTES) : response.body;
  // The protocol says UTF-8, so only the file itself is believed if it says otherwise.
  const decoder = decoderFor(body, declaredEncoding({ headers: { 'content-type': 'text/xml' }, body }));
  let sink: TextSink | undefined;
  for (let at = 0; at < body.length; at += SLICE_BYTES) {
    const text = decoder.decode(body.subarray(at, at + SLICE_BYTES), { stream: true });
    const start = sink ? '' : text.trimStart();
    if (start) sink = (start.startsWith('<') ? xmlSink : linesSink)(start, onEntry);
    sink?.write(text);
  }
  if (!sink) throw new NotASitemap('');
  sink.end();
}

function linesSink(start: string, onEntry: (entry: SitemapEntry) => void): TextSink {
  if (!/^[ \t]*https?:\/\//im.test(start)) throw new NotASitemap(start);
  let unfinished = '';
  const write = (text: string): void => {
    const lines = (unfinished + text).split(/[\r\n]/);
    unfinished = (lines.pop() as string).slice(0, MAX_URL_LENGTH + 1);
    for (const line of lines.map((written) => written.trim())) {
      if (/^https?:\/\//i.test(line)) onEntry({ kind: 'page', location: line });
      // A path, or a URL with no scheme, was meant as an entry. Other lines are comments.
      else if (/^[^\s#]*\/\S*$/.test(line.slice(0, 100))) onEntry({ kind: 'page', location: '' });
    }
  };
  return { write, end: () => write('\n') };
}

function xmlSink(start: string, onEntry: (entry: SitemapEntry) => void): TextSink {
  const open: string[] = [];
  let format: ReturnType<typeof FORMATS.get>;
  let prefix = '';
  let entry: { depth: number; location?: string; modified?: string } | undefined;
  let text = '';
  let closed = false;

  const parser = new Parser(
    {
      onopentag(tag, attributes) {
        if (open.length === 0 && !format) {
          prefix = tag.slice(0, tag.indexOf(':') + 1);
          format = FORMATS.get(tag.slice(prefix.length));
          if (!format) throw new NotASitemap(start);
        }
        // An image's or a video's <loc> has another prefix, or lies deeper.
        const name = tag.startsWith(prefix) ? tag.slice(prefix.length) : '';
        if (open.push(name) > MAX_XML_NESTING) throw new NotASitemap(start);
        text = '';
        if (name === format?.entry) entry ??= { depth: open.length };
        // Such as a <loc> with no <url> around it, or an entry with another prefix than its root.
        if (!entry && format?.location === 'loc' && /(^|:)loc$/.test(tag)) onEntry({ kind: format.kind, location: '' });
        const isAtomLink = name === 'link' && (attributes.rel ?? 'alternate') === 'alternate' && attributes.href;
        if (entry && isAtomLink && format?.entry === 'entry') entry.location ??= attributes.href as string;
      },
      ontext(more) {
        if (entry && text.length < SLICE_BYTES) text += more;
      },
      onclosetag() {
        const name = open.pop();
        closed ||= open.length === 0;
        if (!entry || !format) return;
        if (open.length === entry.depth) {
          if (name === format.location && text.trim()) entry.location ??= text.trim();
          if (name === format.modified) entry.modified = text.trim();
        } else if (open.length < entry.depth) {
          // A feed's entry needs no link.
          if (entry.location || format.location === 'loc')
            onEntry({ kind: format.kind, location: entry.location ?? '', modified: entry.modified });
          entry = undefined;
        }
      },
    },
    { xmlMode: true, lowerCaseTags: true },
  );
  return {
    write: (more) => parser.write(more),
    end() {
      if (!format) throw new NotASitemap(start);
      // Taking half a sitemap for the whole would delete the pages of the other half.
      if (!closed) throw new Failure('parse', 'The sitemap is unfinished: its root element is never closed.');
    },
  };
}
