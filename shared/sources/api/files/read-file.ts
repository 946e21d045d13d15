// A CSV or NDJSON file that comes in one response is read as a stream. Each block of rows passes the page reader as if
// it were a page, and a bookmark follows the rows that are staged. A try that must stop leaves the rest to the next.

import { addCounts } from '../../../base/collections.js';
import type { Doubt } from '../../../base/doubts/doubt.js';
import { Failure, Postponed } from '../../../base/failures.js';
import { bodyChunks, type HttpResponse } from '../../../base/http.js';
import { EXTENSIONS, isRowFormat, type RowFormat } from '../../../formats/data/formats.js';
import type { FilePosition, RowBlock } from '../../../formats/data/rows.js';
import { byteReader } from '../../../net/wire/byte-reader.js';
import { unpack } from '../../../net/wire/unpack.js';
import type { Body } from '../../rest/read-reply.js';
import { dataOf } from '../../rest/task-data.js';
import type { ReadContext, Reading, ResponseRules, Source, SourceRequest, TaskSpec, Walk } from '../../source.js';
import type { PageData, PageEvidence } from '../lists.js';
import type { ApiConfig } from '../schema.js';
import { bytesAfter, FileChanged, rangeHeaders, rangeValidator } from './resume.js';

const MAX_FILE_BYTES = 16 * 2 ** 30;
/** A body up to this size is read whole, so that `responses` rules can look at its text. */
const SMALL_BYTES = 64 * 1024;
/** After this many tries in a row that were stopped before they read a new row, the next ones spend a retry. */
const FREE_STALLS = 2;
const NO_HEADER =
  'The CSV is empty, without even a header. If that means no rows, add `responses: [{status: 200, means: end}]`.';

type PageReading = Reading<PageData, PageEvidence>;
/** With `parsed`, the response's own body is not read. */
export type ReadPage = (
  task: TaskSpec<PageData>,
  response: HttpResponse,
  walk: Walk,
  context: Pick<ReadContext, 'isRepeat'> & { parsed?: Body },
) => Promise<PageReading>;

/** What a bookmark holds: how far the file is read, and what its rows have shown so far. */
interface Place extends Pick<PageData, 'newest' | 'unread'> {
  position: FilePosition;
  etag?: string | undefined;
  counts: Record<string, number>;
  doubt?: Doubt | undefined;
  stalls?: number | undefined;
}

class Stopped extends Error {}

/** The format, if the source streams. Paging, and a `parse` hook, need each response whole. */
export function streamedFormat({ format, paginate, incremental, hooks }: ApiConfig): RowFormat | undefined {
  const pagesByCursor = ['idField', 'maxResults', 'stopAtCursor'].some((key) => Reflect.get(incremental ?? {}, key));
  const needsWhole = paginate || pagesByCursor || incremental?.type === 'token' || hooks.parse;
  return isRowFormat(format) && !needsWhole ? format : undefined;
}

/** A failed export leaves an empty file. Only a list that is narrowed down often has nothing, not even a header. */
function mayBeEmpty({ format, incremental, parent, forEach, responses }: ApiConfig): boolean {
  return (
    format !== 'csv' ||
    incremental !== undefined ||
    (parent ?? forEach) !== undefined ||
    responses.some(({ status }) => status?.includes(200))
  );
}

export function streamRequest(config: ApiConfig, method: string): Pick<SourceRequest, 'stream'> {
  if (streamedFormat(config) === undefined) return {};
  function resumeHeaders(saved: unknown): Record<string, string> {
    const { position, etag } = saved as Place;
    // The archive needs a small file whole. What a `request` hook adds is cut from the body, which shifts offsets.
    const wantsAll = (config.archive && position.bytes <= config.maxBodySize) || config.hooks.request;
    return etag === undefined || method !== 'GET' || wantsAll ? {} : rangeHeaders(position, etag);
  }
  return { stream: { maxBytes: MAX_FILE_BYTES, resumeHeaders } };
}

/** A `parse` hook gets the body as it came, unless the config names a `format`. */
export function unpacker({ format, hooks, maxBodySize }: ApiConfig): ResponseRules['unpack'] {
  if (format === undefined && hooks.parse) return undefined;
  const extensions = EXTENSIONS[format ?? 'json'];
  return (response) => unpack(response, { maxBytes: response.stream ? MAX_FILE_BYTES : maxBodySize, extensions });
}

export function fileReader(config: ApiConfig, readPage: ReadPage): Source<PageData, PageEvidence>['read'] {
  const format = streamedFormat(config);
  if (format === undefined) return readPage;
  const options = { format, csv: config.csv, encoding: config.encoding };

  async function readStream(
    task: TaskSpec<PageData>,
    response: HttpResponse,
    walk: Walk,
    { bookmark, emit, stopping, isRepeat }: ReadContext,
  ): Promise<PageReading> {
    const { readRows } = await import('../../../formats/data/rows.js');
    const saved = bookmark?.place as Place | undefined;
    const etag = response.status === 206 ? saved?.etag : rangeValidator(response);
    let place = saved;
    let reading: PageReading = { records: [], tasks: [] };

    /** A first try does not stop before it has read a row, so that a bookmark is always ahead of the start. */
    async function* untilStopped(): AsyncGenerator<Buffer> {
      for await (const chunk of bodyChunks(response)) {
        if (stopping.aborted && place) throw new Stopped();
        yield chunk;
      }
    }

    async function* blocks(): AsyncGenerator<RowBlock> {
      const chunks = saved ? bytesAfter(untilStopped(), response, saved.position, saved.etag) : untilStopped();
      try {
        yield* readRows(chunks, response.headers, options, saved?.position);
      } catch (error) {
        throw await leave(error, bookmark, place, place === saved);
      }
    }

    for await (const { rows, after } of blocks()) {
      const data = { ...dataOf(task), ...(place && { newest: place.newest, unread: place.unread }) };
      reading = await readPage({ ...task, data }, response, walk, {
        parsed: { kind: 'body', body: rows, text: '', ended: false },
        isRepeat,
      });
      await emit(reading.records, reading.owner);
      const counts = { ...place?.counts };
      addCounts(counts, reading.counts ?? {});
      const { newest, unread } = reading.evidence?.end ?? data;
      place = { position: after, etag, newest, unread, counts, doubt: place?.doubt ?? reading.doubt };
      await bookmark?.offer(place);
    }
    return { ...reading, records: [], counts: place?.counts, doubt: place?.doubt };
  }

  return async (task, response, walk, context) => {
    const isResumed = context.bookmark?.place !== undefined;
    if (isResumed && response.status === 416) throw await leave(new FileChanged(), context.bookmark, undefined, true);
    // In a replay the file comes whole, and may have more rows than a page can.
    const isArchivedFile = response.status === 200 && response.body.length > SMALL_BYTES;
    if (isArchivedFile) return readStream(task, response, walk, context);
    if (response.stream === undefined) return readPage(task, response, walk, context);
    if (isResumed) return readStream(task, response, walk, context);
    const input = byteReader(response.stream);
    const start = await input.peek(SMALL_BYTES + 1);
    if (start.length === 0 && !mayBeEmpty(config)) throw new Failure('empty', NO_HEADER);
    if (start.length <= SMALL_BYTES)
      return readPage(task, { ...response, body: start, stream: undefined }, walk, context);
    return readStream(task, { ...response, stream: input.rest() }, walk, context);
  };
}

/** Sets the bookmark for the next try, and gives the error that ends this one. */
async function leave(
  error: unknown,
  bookmark: ReadContext['bookmark'],
  place: Place | undefined,
  isStalled: boolean,
): Promise<unknown> {
  if (error instanceof FileChanged) {
    await bookmark?.remove();
    return new Failure('network', 'The file changed while it was being read, so it must be read again from its start.');
  }
  if (place === undefined) return error;
  const stalls = isStalled ? (place.stalls ?? 0) + 1 : 0;
  await bookmark?.set({ ...place, stalls });
  if (!(error instanceof Stopped)) return error;
  if (stalls <= FREE_STALLS) return new Postponed(0, 'the worker is stopping');
  return new Failure(
    'network',
    `${stalls} workers in a row had to stop before the download was back at line ${place.position.line}. A file that ` +
      'is packed, or served without ranges, must download within the time of one function. Split it, or use `weir run`.',
  );
}
