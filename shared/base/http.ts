export interface HttpRequest {
  /** Absolute, and sent as it stands. */
  url: string;
  method: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  body?: string | undefined;
  /** The origin that the config named, and its headers. They are sent again if a redirect leads back there. */
  home?: { origin: string; headers: Record<string, string> } | undefined;
  /** In place of the source's `maxBodySize`. */
  maxBodySize?: number | undefined;
  /** Its response is waited for this long, even if the source's `timeout` is shorter. */
  leastTimeout?: number | undefined;
  /** Shown the status and headers; if it says no, the body is dropped unread and `body` is empty. */
  wantsBody?: ((head: ResponseHead) => boolean) | undefined;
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

export interface HttpResponse extends ResponseHead {
  /** Whole and decompressed. */
  body: Buffer;
}

/** Gives any status as a response. It throws only what `failures.ts` defines. */
export type Send = (request: HttpRequest) => Promise<HttpResponse>;

/** One concern (redirects, cookies, credentials, pacing), wrapped around those beneath it. */
export type Layer = (next: Send) => Send;
