import { isAscii, isUtf8, transcode } from 'node:buffer';
import { legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js';
import { getEncoding } from 'encoding-sniffer/sniffer';
import { contentTypeOf, isHtml } from './content-type.js';
import type { HttpResponse } from './exchange.js';

type Encoded = Pick<HttpResponse, 'headers' | 'body'>;

const PRESCAN_BYTES = 1024;
/** A browser that meets a `<meta charset>` after its first look starts the page again. */
const LATE_META_BYTES = 256 * 1024;
/** Transcoding is four times as fast as V8's decoder on text that is not all ASCII, but holds one more copy. */
const MAX_TRANSCODED_BYTES = 2 ** 20;

/** By the WHATWG order: a BOM, the header, a `<meta>` or XML declaration. Undeclared text is UTF-8. */
export function encodingOf(response: Encoded): string {
  const { body } = response;
  const contentType = contentTypeOf(response);
  // The usual case, in which only a UTF-16 BOM could overrule the header.
  if (contentType.charset?.toLowerCase() === 'utf-8' && (body[0] ?? 0) < 0xfe) return 'utf-8';
  const options = { defaultEncoding: 'utf-8', transportLayerEncodingLabel: contentType.charset ?? '' };
  // Outside HTML, a <meta> is only text that the document quotes.
  const declaration = body.toString('latin1', 0, 5) === '<?xml' ? body.indexOf('>') + 1 : 0;
  const maxBytes = isHtml(contentType, body)
    ? isUtf8(body)
      ? PRESCAN_BYTES
      : LATE_META_BYTES
    : Math.max(declaration, 6);
  return normalizeEncoding(getEncoding(body, { ...options, maxBytes })) ?? 'utf-8';
}

/** The body as text, without its BOM. Bytes that do not fit the encoding become U+FFFD. */
export function decodeText(response: Encoded, encoding: string = encodingOf(response)): string {
  const { body } = response;
  if (encoding !== 'utf-8') return legacyHookDecode(body, encoding);
  const bytes = body[0] === 0xef && body[1] === 0xbb && body[2] === 0xbf ? body.subarray(3) : body;
  if (bytes.length > MAX_TRANSCODED_BYTES || isAscii(bytes) || !isUtf8(bytes)) return bytes.toString();
  return transcode(bytes, 'utf8', 'utf16le').toString('utf16le');
}
