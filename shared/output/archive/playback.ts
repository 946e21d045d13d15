// Answers a task's requests from its capture, for a replay.
import { digest } from '../../base/digest.js';
import { Failure } from '../../base/failures.js';
import type { HttpRequest, HttpResponse } from '../../base/http.js';
import type { Redactor } from '../../base/options/source-options.js';
import type { Capture } from './objects.js';
import { responseIn } from './responses.js';
import type { WarcRecord } from './warc.js';

/** Names a further request in a capture. Secrets are masked first, so that a rotated one changes nothing. */
export function requestName({ method, url, body = '' }: HttpRequest, redactor: Redactor): string {
  return digest(JSON.stringify([method, redactor.text(url), redactor.data(body)]));
}

export interface ArchivedResponses {
  response: HttpResponse;
  /** A request that was sent several times, as a poll is, gets its responses in their order. */
  fetch(request: HttpRequest): Promise<HttpResponse>;
}

/** Gives nothing if the capture's responses are withheld. */
export function archivedResponses({ facts, responses }: Capture, redactor: Redactor): ArchivedResponses | undefined {
  const own = responses.at(-1);
  if (own === undefined) return undefined;
  const revealed = (record: WarcRecord): HttpResponse => {
    const stored = responseIn(record);
    return { ...stored, url: redactor.reveal(stored.url) };
  };
  const unused = new Map<string, number[]>();
  for (const [index, name] of [...(facts.further ?? []).entries()].reverse()) {
    const indexes = unused.get(name) ?? [];
    unused.set(name, indexes);
    indexes.push(index);
  }
  return {
    response: revealed(own),
    async fetch(request) {
      const record = responses[unused.get(requestName(request, redactor))?.pop() ?? -1];
      if (record) return revealed(record);
      throw new Failure('fatal', `The archive has no response from ${request.url}. A run with --full fetches it.`);
    },
  };
}
