import { isUtf8 } from 'node:buffer';
import { getEncoding } from 'encoding-sniffer/sniffer';
import { encodingNamed } from '../../base/decode-text.js';
import type { HttpResponse } from '../../base/http.js';
import { contentTypeOf, isHtml } from './content-type.js';

type Encoded = Pick<HttpResponse, 'headers' | 'body'>;

const PRESCAN_BYTES = 1024;
/** A browser that meets a `<meta charset>` after its first look starts the page again. */
const LATE_META_BYTES = 256 * 1024;

/** By the WHATWG order: a BOM, the header, a `<meta>` or XML declaration. Undeclared text is UTF-8. */
export function declaredEncoding(response: Encoded): string {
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
  return encodingNamed(getEncoding(body, { ...options, maxBytes })) ?? 'utf-8';
}
