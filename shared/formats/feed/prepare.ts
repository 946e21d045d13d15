// feedsmith drops three things that a record needs. This writes them in forms that it keeps.
import { decodeXML } from 'entities';

/** A comment, a CDATA section, or an opening tag that may need rewriting, with its name and attributes. */
const PARTS =
  /<!--[\s\S]*?(?:-->|$)|<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|<(channel|description|content:encoded|(?:enc:)?enclosure)(\s[^<>]*)>/g;
/** Stands on both sides of an element's own `xml:base`, before its text. Unicode reserves it for such internal use. */
const BASE_MARK = '\ufdd0';

export interface Prepared {
  xml: string;
  /** The `xml:base` of RSS's `<channel>`. */
  channelBase: string | undefined;
}

/** `mended` starts with its root element. */
export function prepare(mended: string): Prepared {
  const isRdf = /^<(?:[\w-]+:)?rdf/i.test(mended);
  let channelBase: string | undefined;
  const xml = mended.replace(PARTS, (part, name: string | undefined, attributes = '') => {
    // feedsmith strips comments even from CDATA, where they are text. It misses one that is split over two sections.
    if (name === undefined) return part.startsWith('<!--') ? part : part.replaceAll('<!--', '<!]]><![CDATA[--');
    if (name.endsWith('enclosure')) return isRdf ? asMediaContent(attributes) + part : part;
    const base = attribute(attributes, 'xml:base');
    if (base === undefined || part.endsWith('/>')) return part;
    if (name !== 'channel') return `${part}${BASE_MARK}${base}${BASE_MARK}`;
    // In RSS 1.0 the items lie beside the channel.
    if (!isRdf) channelBase ??= decodeXML(base);
    return part;
  });
  return { xml, channelBase };
}

/** Splits the text of a prepared `<description>` or `<content:encoded>` from the element's own `xml:base`. */
export function takeBase(text: string | undefined): { value: string | undefined; base?: string | undefined } {
  const end = text?.startsWith(BASE_MARK) ? text.indexOf(BASE_MARK, 1) : -1;
  if (text === undefined || end < 0) return { value: text };
  return { value: text.slice(end + 1).trim() || undefined, base: text.slice(1, end) };
}

/** RSS 1.0's enclosure module, as Media RSS. */
function asMediaContent(attributes: string): string {
  const of = (name: string): string => attribute(attributes, `(?:\\w+:)?${name}`)?.replaceAll('"', '&quot;') ?? '';
  return `<media:content url="${of('(?:resource|url)')}" type="${of('type')}" fileSize="${of('length')}"/>`;
}

function attribute(attributes: string, namePattern: string): string | undefined {
  return new RegExp(`\\s${namePattern}\\s*=\\s*(["'])(.*?)\\1`).exec(attributes)?.[2];
}
