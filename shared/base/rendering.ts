// What a source asks for when it wants a page rendered, and what it gets back.
//
// A rendering is a further request of the task, and its response is the page as its scripts left it. So the archive
// keeps it like any other response, and a replay needs no browser.
import type { HttpResponse } from './http.js';

/** When a page counts as loaded, and what is done to load more of it. */
export interface RenderSteps {
  waitFor?: string | undefined;
  scroll: boolean;
  click?: string | undefined;
}

export interface RenderRequest extends RenderSteps {
  /** The task's own response. The browser starts from it, and does not ask for the page again. */
  document: HttpResponse;
  /** A request whose URL contains one of these is not sent. */
  block: readonly string[];
  endpoint?: string | undefined;
}

/** A request for a script or for data that did not get it. */
export interface FailedRequest {
  /** Without its query. */
  url: string;
  /** Such as `HTTP 503`. */
  reason: string;
  /** It went to the page's own site, and not to a third party. */
  isOwn: boolean;
  /** The network or the server failed, so another try may go better. */
  isTransient: boolean;
}

export interface RenderReport {
  failed: FailedRequest[];
  /** The `waitFor` selector never matched. */
  waitedInVain: boolean;
}

const REPORT_HEADER = 'x-weir-render';
/** It overrules a source's `encoding` and the page's own `<meta charset>`, which describe the page as it was served. */
const BYTE_ORDER_MARK = '\ufeff';

/** The response to a rendering. It has the status and headers of the last document that the browser loaded. */
export function renderedResponse(
  document: HttpResponse,
  url: string,
  html: string,
  report: RenderReport,
): HttpResponse {
  const { 'content-encoding': _encoding, 'content-length': _length, ...headers } = document.headers;
  return {
    url,
    status: document.status,
    headers: {
      ...headers,
      'content-type': 'text/html; charset=utf-8',
      [REPORT_HEADER]: JSON.stringify(report).replace(/[^ -~]/g, '?'),
    },
    body: Buffer.from(BYTE_ORDER_MARK + html),
  };
}

export function reportIn({ headers }: HttpResponse): RenderReport {
  return JSON.parse(headers[REPORT_HEADER] ?? '{"failed":[],"waitedInVain":false}');
}
