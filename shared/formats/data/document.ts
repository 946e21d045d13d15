// Reads a whole body in any format. `net/wire/unpack.ts` must have undone a gzip or zip first.

import { decodeText, lostBytes } from '../../base/decode-text.js';
import { messageOf } from '../../base/errors.js';
import { excerpt } from '../../base/excerpt.js';
import { Failure } from '../../base/failures.js';
import { bodyChunks, type HttpResponse } from '../../base/http.js';
import { type PartLimit, partLimit } from '../../base/part-limits.js';
import { type JsonValue, NestingError, parseJson } from '../../base/records/json.js';
import { encodingOf, type FormatOptions, isRowFormat, misfit } from './formats.js';

export function parseJsonBody(text: string, values: PartLimit): JsonValue {
  try {
    return parseJson(text, values);
  } catch (error) {
    if (error instanceof Failure) throw error;
    if (error instanceof NestingError) throw new Failure('fatal', `${messageOf(error)}.`);
    throw new Failure('parse', `The body is not JSON. It starts: ${excerpt(text)}`);
  }
}

/** The body as JSON: a list of rows for CSV and NDJSON, and an object with one field for XML. It throws a `Failure`. */
export async function readDocument(
  response: HttpResponse,
  options: FormatOptions & { maxBodySize?: number },
): Promise<JsonValue> {
  const { format, maxBodySize } = options;
  if (isRowFormat(format)) {
    const { readRows } = await import('./rows.js');
    const blocks: JsonValue[][] = [];
    const limit = partLimit('records', maxBodySize);
    let count = 0;
    for await (const { rows } of readRows(bodyChunks(response), response.headers, { ...options, format })) {
      count += rows.length;
      if (count > limit.most) throw limit.exceeded();
      blocks.push(rows);
    }
    return blocks.flat();
  }
  const encoding = encodingOf(response, options);
  const text = decodeText(response.body, encoding);
  if (lostBytes(text, response.body, encoding)) throw misfit(encoding);
  if (format !== 'xml') return parseJsonBody(text, partLimit('JSON values', maxBodySize));
  return (await import('./xml.js')).parseXml(text, partLimit('XML tags and attributes', maxBodySize));
}
