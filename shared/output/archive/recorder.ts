// Keeps the responses of one batch. It sits just beneath redirects, so it never sees a request's credentials or
// cookies, nor the answers of robots.txt and of token endpoints.

import { Failure } from '../../base/failures.js';
import type { HttpRequest, HttpResponse, Layer, ResponseHead } from '../../base/http.js';
import type { Redactor } from '../../base/options/source-options.js';
import { mapStrings } from '../../base/tree.js';
import type { SourceConfig } from '../../sources/registry.js';
import type { TaskSpec, Walk } from '../../sources/source.js';
import type { Store } from '../../store/ports/store.js';
import { withoutErased } from './erasure.js';
import { type Capture, objectPath, packObject } from './objects.js';
import { requestName } from './playback.js';
import { type Exchange, responseRecord } from './responses.js';

/** One try at one task. */
export interface Recording {
  hop(at: number, answer: Promise<HttpResponse>): Promise<HttpResponse>;
  /** A request layer outside redirects. It asks for the bodies that the source would drop unread. */
  wholeBodies: Layer;
  /** Keeps the final response to a further request of the task. */
  further(request: HttpRequest, exchange: Exchange): void;
  /** Notes the keys that the task gave. With `more` they are one piece, and the task has not been read to its end. */
  gave(entries: readonly { key: string }[], options?: { more: boolean }): void;
  /** Notes the detail pages that the task led to. */
  ledTo(details: string[]): void;
}

export interface Recorder {
  /** `task.identity` is the task's id. */
  startRecording(task: TaskSpec, claim: string): Recording;
  heldBytes(): number;
  /** A second call writes the same file again, less what has been erased since the first. */
  save(): Promise<void>;
}

interface Setting {
  options: SourceConfig;
  redactor: Redactor;
  run: string;
  walk: Walk;
}

interface Try {
  task: TaskSpec;
  claim: string;
  exchanges: Exchange[];
  further: { name: string; exchange: Exchange }[];
  keys?: string[];
  details?: string[];
  /** Its body streams, and is not in `exchanges` until all of it has come and proved small enough to keep. */
  lacksBody?: boolean;
}

/**
 * The source still gets only the bodies that it asked for, and no task fails over a body that only the archive wants.
 */
function wholeBodies(exchanges: Exchange[], maxBodySize: number): Layer {
  return (next) => async (request) => {
    const wanted = (head: ResponseHead): boolean => request.wantsBody?.(head) ?? true;
    const fits = ({ headers }: ResponseHead): boolean => !(Number(headers['content-length']) > maxBodySize);
    let onlyOurs = false;
    const wantsBody = (head: ResponseHead): boolean => {
      onlyOurs = !wanted(head) && fits(head);
      return onlyOurs || wanted(head);
    };
    const response = await next({ ...request, wantsBody }).catch((error: unknown) => {
      if (!onlyOurs || !(error instanceof Failure)) throw error;
      onlyOurs = false;
      return next(request);
    });
    if (wanted(response)) return response;
    const last = exchanges.at(-1);
    if (last?.response === response) last.truncated = !onlyOurs;
    return { ...response, body: Buffer.alloc(0) };
  };
}

export function createRecorder(store: Store, { options, redactor, run, walk }: Setting): Recorder {
  const tries: Try[] = [];
  let held = 0;
  let file: { at: number; path: string } | undefined;
  const masked = <T>(value: T): T =>
    mapStrings(value, (text) => (/^https?:\/\//i.test(text) ? redactor.text(text) : redactor.data(text))) as T;

  function captureOf({
    task: { identity, ...spec },
    claim,
    exchanges,
    further,
    keys,
    details,
    lacksBody,
  }: Try): Capture[] {
    const last = exchanges.at(-1);
    if (last === undefined || last.response.status === 304 || lacksBody) return [];
    const facts = {
      task: identity,
      at: last.at,
      claim,
      status: last.response.status,
      spec: masked(spec),
      keys,
      details: details && masked(details),
      further: further.length > 0 ? further.map(({ name }) => name) : undefined,
    };
    // The body of a redirect is never read.
    const records = exchanges.map((one) => responseRecord(one === last ? one : { ...one, truncated: true }, redactor));
    return [{ facts, responses: [...further.map(({ exchange }) => responseRecord(exchange, redactor)), ...records] }];
  }

  return {
    heldBytes: () => held,

    startRecording(task, claim) {
      const attempt: Try = { task, claim, exchanges: [], further: [] };
      let pieces: string[][] | undefined = [];
      tries.push(attempt);

      /** A streamed body is kept only up to `maxBodySize`, so that memory stays bounded. */
      async function* copied(stream: AsyncIterable<Buffer>, exchange: Exchange): AsyncIterable<Buffer> {
        const chunks: Buffer[] = [];
        let bytes = 0;
        for await (const chunk of stream) {
          bytes += chunk.length;
          if (bytes <= options.maxBodySize) chunks.push(chunk);
          else [chunks.length, pieces] = [0, undefined];
          yield chunk;
        }
        if (bytes > options.maxBodySize) return;
        exchange.response = { ...exchange.response, body: Buffer.concat(chunks) };
        attempt.lacksBody = false;
        held += bytes;
      }

      return {
        async hop(at, answer) {
          const response = await answer;
          const exchange = { response, at };
          attempt.exchanges.push(exchange);
          held += response.body.length;
          attempt.lacksBody = response.stream !== undefined;
          if (response.stream === undefined) return response;
          // A range is only part of a file, so it is not kept.
          if (response.status === 206) pieces = undefined;
          return pieces ? { ...response, stream: copied(response.stream, exchange) } : response;
        },
        wholeBodies: wholeBodies(attempt.exchanges, options.maxBodySize),
        further(request, exchange) {
          attempt.further.push({ name: requestName(request, redactor), exchange });
          held += exchange.response.body.length;
        },
        ledTo(details) {
          attempt.details = details;
        },
        gave(entries, { more } = { more: false }) {
          pieces?.push(entries.map(({ key }) => key));
          if (!more && pieces) attempt.keys = pieces.flat();
        },
      };
    },

    async save() {
      const all = tries.flatMap(captureOf);
      if (all.length === 0) return;
      const captures = await withoutErased(store, options.name, all, options.key);
      const { number, startedAt, mode, cursor, range, errorRate } = walk;
      const batch = {
        type: options.type,
        run,
        walk: masked({ number, startedAt, mode, cursor, range, errorRate }),
        keyPaths: options.key,
      };
      const now = store.clock.now();
      file ??= { at: now, path: objectPath(options.name, now, store.random.token()) };
      await store.blobs.put(file.path, await packObject({ batch, captures }, file.at));
    },
  };
}
