// A response as a WARC record, less its secrets, and back again.
import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import type { HttpResponse } from '../../base/http.js';
import type { Redactor } from '../../base/options/source-options.js';
import { REDACTED } from '../../base/secrets/redactor.js';
import { BLANK_LINE, headerLines, parseHeaderLines, type WarcRecord, warcDigest, warcRecord } from './warc.js';

/**
 * Response headers that carry credentials which the config does not know. Paging tokens do not match, since a replay
 * needs them.
 */
const CREDENTIAL =
  /cookie|auth(?!ors?\b)|secret|password|session|api-?key|[cx]srf|jwt|(?<!(?:next|page|continuation|sync)-?)token/;

/**
 * These headers are dropped, since they describe the bytes on the wire and the body is stored whole and decompressed.
 */
const FRAMING = new Set(['content-encoding', 'content-length', 'transfer-encoding']);
const ORIGINAL = 'x-archive-orig-';

function maskedBody(body: Buffer, redactor: Redactor): Buffer {
  // Either way, every byte that is no part of a secret comes back as it was.
  const encoding = isUtf8(body) ? 'utf8' : 'latin1';
  const text = body.toString(encoding);
  const masked = redactor.data(text);
  return masked === text ? body : Buffer.from(masked, encoding);
}

export interface Exchange {
  response: HttpResponse;
  /** Epoch milliseconds of the request. */
  at: number;
  /** The body was not read. */
  truncated?: boolean | undefined;
}

export function responseRecord({ response, at, truncated }: Exchange, redactor: Redactor): WarcRecord {
  const body = maskedBody(response.body, redactor);
  const headers = Object.entries(response.headers).flatMap(([name, value = '']) =>
    value.split('\n').map((line): [string, string] => {
      if (FRAMING.has(name)) return [ORIGINAL + name, line];
      if (CREDENTIAL.test(name)) return [name, REDACTED];
      return [name, /location$|^link$/.test(name) ? redactor.text(line) : redactor.data(line)];
    }),
  );
  const status = `HTTP/1.1 ${response.status} ${STATUS_CODES[response.status] ?? ''}`;
  const head = Buffer.from(headerLines(status, [...headers, ['content-length', body.length]]), 'latin1');
  const fields = {
    'WARC-Target-URI': redactor.text(response.url),
    'Content-Type': 'application/http; msgtype=response',
    'WARC-Payload-Digest': warcDigest(body),
    ...(truncated && { 'WARC-Truncated': 'unspecified' }),
  };
  return warcRecord('response', at, fields, Buffer.concat([head, body]));
}

export function responseIn({ fields, block }: WarcRecord): HttpResponse {
  const headEnd = block.indexOf(BLANK_LINE);
  const head = parseHeaderLines(block.toString('latin1', 0, headEnd));
  const headers = new Map<string, string>();
  for (const [written, value] of head.fields) {
    if (written === 'content-length') continue;
    const original = written.replace(ORIGINAL, '');
    const name = FRAMING.has(original) ? original : written;
    headers.set(name, headers.has(name) ? `${headers.get(name)}\n${value}` : value);
  }
  return {
    url: fields['WARC-Target-URI'] ?? '',
    status: Number(head.first.split(' ')[1]),
    headers: Object.fromEntries(headers),
    body: block.subarray(headEnd + BLANK_LINE.length),
  };
}
