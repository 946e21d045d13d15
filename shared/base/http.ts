/**
 * A request, as the `request` hook gets and returns it.
 *
 * @example
 * ```ts
 * import type { HttpRequest } from '@weir-data/weir';
 *
 * const inFrench = (request: HttpRequest): HttpRequest => ({
 *   ...request,
 *   headers: { ...request.headers, 'accept-language': 'fr' },
 * });
 * ```
 */
export interface HttpRequest {
  /** Absolute, and sent as it stands. */
  url: string;
  /** Such as `GET`. */
  method: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  /** The body, as text. */
  body?: string | undefined;
  /**
   * The origin that the config named, and its headers. They are sent again if a redirect leads back there. With
   * `isUnnamed`, a fetched record chose the origin, which therefore gets no credential.
   */
  home?: { origin: string; headers: Record<string, string>; isUnnamed?: boolean } | undefined;
  /** In place of the source's `maxBodySize`. */
  maxBodySize?: number | undefined;
  /** Its response is waited for this long, even if the source's `timeout` is shorter. */
  leastTimeout?: number | undefined;
  /** Shown the status and headers; if it says no, the body is dropped unread and `body` is empty. */
  wantsBody?: ((head: ResponseHead) => boolean) | undefined;
  /**
   * Asks for the body of a 2xx response as a stream. Any other response is buffered as usual, for the layers to read.
   * `maxBytes` takes the place of `maxBodySize`. Abort `signal` in a `finally`: that closes the stream even if nobody
   * read it, or if a layer dropped its response.
   */
  stream?: { maxBytes: number; signal: AbortSignal } | undefined;
  /** The proxy to go through. */
  proxy?: string | undefined;
  /** Called as the request is written, once its connection is open. */
  onSent?: (() => void) | undefined;
}

export interface ResponseHead {
  /** The URL that gave this response: the last one, after redirects. */
  url: string;
  status: number;
  /** Names in lower case. Repeated headers are joined by a comma, but for `set-cookie` and `x-robots-tag`, by a line feed. */
  headers: Record<string, string | undefined>;
}

/**
 * A response, as the `parse` hook gets it.
 *
 * @example
 * ```ts
 * import type { HttpResponse } from '@weir-data/weir';
 *
 * const describe = ({ status, body }: HttpResponse) => `HTTP ${status}, ${body.length} bytes`;
 * ```
 */
export interface HttpResponse extends ResponseHead {
  /** Whole and decompressed. It is empty if there is a `stream`. */
  body: Buffer;
  /**
   * The decompressed body, if the request asked for a stream. It can be iterated once, and leaving the loop closes it.
   * The source's `timeout` limits each wait for more bytes, not the whole body. A body that stalls, is cut short or is
   * too large throws a `Failure`, so a loop that ends by itself has seen every byte.
   */
  stream?: AsyncIterable<Buffer> | undefined;
}

/** The body in chunks, whether it was streamed or buffered. */
export async function* bodyChunks({ body, stream }: HttpResponse): AsyncGenerator<Buffer> {
  if (stream) yield* stream;
  else if (body.length > 0) yield body;
}

/** Gives any status as a response. It throws only what `failures.ts` defines. */
export type Send = (request: HttpRequest) => Promise<HttpResponse>;

/** One concern (redirects, cookies, credentials, pacing), wrapped around those beneath it. */
export type Layer = (next: Send) => Send;
