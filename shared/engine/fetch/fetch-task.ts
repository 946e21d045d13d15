// Gets a task's responses from the network. Each request passes the `request` hook, redirects and the archive's
// recorder, and then the request stack.
import pLimit from 'p-limit';
import type { HttpResponse, Send } from '../../base/http.js';
import { isRedirect, redirects } from '../../net/layers/redirects.js';
import type { Recording } from '../../output/archive/recorder.js';
import type { FurtherRequest, LastReading, TaskSpec, Walk } from '../../sources/source.js';
import type { Clock } from '../../store/ports/clock.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { taskRedirects } from './follow-redirects.js';
import { hookedRequest } from './request-hook.js';
import { inSource, type TaskResponses } from './step.js';

export interface FetchInput {
  runtime: SourceRuntime;
  walk: Walk;
  task: TaskSpec;
  /** The request stack. */
  send: Send;
  clock: Clock;
  last?: LastReading | undefined;
  recording?: Recording | undefined;
  /** Where the task's own request goes instead, for `weir preview`. */
  url?: string | undefined;
}

export interface FetchedResponses extends TaskResponses {
  /** The task's own response came with no redirect. */
  direct: boolean;
}

/** Sends the task's own request, with these further headers. */
export type FetchTask = (validators?: Record<string, string>) => Promise<FetchedResponses>;

async function fetchFurther(
  { runtime, task, send, clock, recording }: FetchInput,
  own: FurtherRequest,
): Promise<HttpResponse> {
  const { request, withoutAdditions } = await hookedRequest(runtime.options, own, task.url);
  const at = clock.now();
  const response = withoutAdditions(await redirects()(send)(request));
  recording?.further(own, { response, at });
  return response;
}

/** Builds the request and calls the hook once, however often the request is then sent. */
export async function taskFetcher(input: FetchInput): Promise<FetchTask> {
  const { runtime, walk, task, send, clock, last, recording, url } = input;
  const { stream, ...own } = await inSource(() => runtime.source.request(task, walk));
  const { request, withoutAdditions } = await hookedRequest(runtime.options, url ? { ...own, url } : own, task.url);
  const withRedirects = taskRedirects(runtime.source, task, last);
  // A task has one of its host's `concurrency` slots, so its further requests take turns.
  let inTurn: ReturnType<typeof pLimit> | undefined;
  const fetch: TaskResponses['fetch'] = (further) => {
    inTurn ??= pLimit(1);
    return inTurn(() => fetchFurther(input, further));
  };

  return async (validators) => {
    let [hops, at] = [0, 0];
    const follow = withRedirects(async (hop) => {
      [hops, at] = [hops + 1, clock.now()];
      const answer = send(hop);
      const kept = answer.then(withoutAdditions);
      const response = await (recording ? recording.hop(at, kept) : kept);
      // A redirect is followed as the server gave it, since its target may need the hook's signature.
      return isRedirect(response) ? answer : response;
    });
    const sendWhole = recording ? recording.wholeBodies(follow) : follow;
    const open = stream && new AbortController();
    const close = open && (() => open.abort());
    const headers = validators ? { ...request.headers, ...validators } : request.headers;
    try {
      const response = await sendWhole({ ...request, headers, stream: open && { ...stream, signal: open.signal } });
      return { response, at, fetch, close, direct: hops === 1 };
    } catch (error) {
      close?.();
      throw error;
    }
  };
}
