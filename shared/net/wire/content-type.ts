import { MIMEType } from 'node:util';
import type { ResponseHead } from '../../base/http.js';
import { rememberLast } from '../../base/remember-last.js';

export interface ContentType {
  /** Such as `text/html`; missing if the server gave none that makes sense. */
  type: string | undefined;
  charset: string | undefined;
}

const UNKNOWN_TYPES = new Set(['*/*', 'unknown/unknown', 'application/unknown']);
const HTML_START =
  /^\s*(<\?xml[^>]*>\s*)?<(!doctype html|!--|(html|head|body|script|style|title|meta|link|iframe|h[1-6]|div|main|font|table|a|b|br|p)[\s/>])/i;

/** As the Fetch standard reads a repeated header: the last type wins, and keeps an earlier charset of its own. */
const readContentType = rememberLast((header: string | undefined): ContentType => {
  let found: ContentType = { type: undefined, charset: undefined };
  for (const value of header?.split(',') ?? []) {
    const mime = parseMimeType(value);
    if (!mime || UNKNOWN_TYPES.has(mime.essence)) continue;
    const inherited = mime.essence === found.type ? found.charset : undefined;
    found = { type: mime.essence, charset: mime.params.get('charset') ?? inherited };
  }
  return found;
});

export function contentTypeOf({ headers }: Pick<ResponseHead, 'headers'>): Readonly<ContentType> {
  return readContentType(headers['content-type']);
}

/** A body with no type is HTML if it starts like HTML. If the body is not given, this says whether it may be HTML. */
export function isHtml({ type }: ContentType, body?: Buffer): boolean {
  if (type) return type === 'text/html' || type === 'application/xhtml+xml';
  return !body || HTML_START.test(body.toString('utf8', 0, 1024));
}

function parseMimeType(value: string): MIMEType | undefined {
  try {
    return new MIMEType(value);
  } catch {
    // A malformed type counts as none, as it does in a browser.
    return undefined;
  }
}
