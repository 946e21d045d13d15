// Gets a task's responses from the network. Each request passes the `request` hook, and then the request stack.

import pLimit from 'p-limit';
import { withFields } from '../../base/collections.js';
import type { HttpResponse, Send } from '../../base/http.js';
import type { RenderRequest } from '../../base/rendering.js';
import type { TaskRequest, TaskRules } from '../../net/layer.js';
import type { Recording } from '../../output/archive/recorder.js';
import type { FurtherRequest, LastReading, TaskSpec, Walk } from '../../sources/source.js';
import type { Clock } from '../../store/ports/clock.js';
import type { Store } from '../../store/ports/store.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import type { StoredBookmark } from './bookmark.js';
import type { RenderingRequest } from './network.js';
import { hookedRequest } from './request-hook.js';
import { shownResponse } from './shown-response.js';
import { inSource, type TaskFiles, type TaskResponses } from './step.js';

export interface FetchInput {
  runtime: SourceRuntime;
  walk: Walk;
  task: TaskSpec;
  /** The request stack. */
  send: Send;
  clock: Clock;
  last?: LastReading | undefined;
  recording?: Recording | undefined;
  /** Called if the source can go on from a bookmark. */
  openBookmark?: (() => Promise<StoredBookmark>) | undefined;
  /** Where a run keeps downloaded files. Without it, as in a preview, they are only measured. */
  keepFiles?: { store: Store; run: string } | undefined;
  /** Where the task's own request goes instead, for `weir preview`. */
  url?: string | undefined;
}

export interface FetchedResponses extends TaskResponses {
  /** The task's own response came with no redirect. */
  direct: boolean;
  bookmark?: StoredBookmark | undefined;
}

/** Sends the task's own request, with these further headers. */
export type FetchTask = (validators?: Record<string, string>) => Promise<FetchedResponses>;

async function fetchFurther(
  { runtime, task, send, clock, recording }: FetchInput,
  own: FurtherRequest,
): Promise<HttpResponse> {
  const { request, withoutAdditions } = await hookedRequest(runtime.options, own, task.url);
  const at = clock.now();
  const response = withoutAdditions(await send(request));
  recording?.further(own, { response, at });
  return response;
}

async function fetchRendered(
  { runtime, task, send, clock, last, recording }: FetchInput,
  own: FurtherRequest,
  render: RenderRequest,
  cookies: string,
): Promise<HttpResponse> {
  const { follows, inspects } = runtime.source.responses ?? {};
  const mayGoTo = (to: string): boolean => (follows?.(task, to) ?? true) || (inspects?.(task, to, last) ?? false);
  const request: RenderingRequest = { ...own, page: { ...render, url: own.url, cookies, mayGoTo } };
  const at = clock.now();
  const response = await send(request);
  recording?.further(own, { response, at });
  return response;
}

async function filesFor({ runtime, task, send, walk, recording, keepFiles }: FetchInput): Promise<TaskFiles> {
  const { previewFiles, runFiles } = await import('./files/task-files.js');
  const sender = { runtime, task, send };
  return keepFiles ? runFiles({ ...sender, ...keepFiles, walk, recording }) : previewFiles(sender);
}

/** Builds the request and calls the hook once, however often the request is then sent. */
export async function taskFetcher(input: FetchInput): Promise<FetchTask> {
  const { runtime, walk, task, send, last, recording, url } = input;
  const { stream, shownAs, ...own } = await inSource(() => runtime.source.request(task, walk));
  const { request, withoutAdditions } = await hookedRequest(runtime.options, url ? { ...own, url } : own, task.url);
  const { responses } = runtime.source;
  const bookmark = stream?.resumeHeaders && (await input.openBookmark?.());
  const resumeHeaders = bookmark?.saved && stream?.resumeHeaders?.(bookmark.saved.place);
  const files = runtime.source.traits.maxFileBytes === undefined ? undefined : await filesFor(input);
  // A task has one of its host's `concurrency` slots, so its further requests take turns.
  let inTurn: ReturnType<typeof pLimit> | undefined;
  let cookies = '';
  // A preview reads a failing page twice, and must not render it twice.
  let renderings: Map<string, Promise<HttpResponse>> | undefined;
  let ownUrl = own.url;
  let rendered: HttpResponse | undefined;
  const fetch: TaskResponses['fetch'] = async (further) => {
    inTurn ??= pLimit(1);
    const { render } = further;
    if (!render) return inTurn(() => fetchFurther(input, further));
    // A page's canonical page is rendered too, and may be on an origin that the cookies are not for.
    const given = new URL(further.url).origin === new URL(ownUrl).origin ? cookies : '';
    renderings ??= new Map();
    const rendering = renderings.get(further.url) ?? inTurn(() => fetchRendered(input, further, render, given));
    renderings.set(further.url, rendering);
    const page = await rendering;
    rendered ??= page;
    return page;
  };
  const keepCookies = (header: string): void => {
    cookies = header;
  };

  return async (validators) => {
    let [hops, at] = [0, 0];
    const rules: TaskRules = {
      follows: (to) => responses?.follows?.(task, to) ?? true,
      inspects: (to) => responses?.inspects?.(task, to, last) ?? false,
      redirectIn: (response) => responses?.redirectIn?.(task, response),
      withoutAdditions:
        shownAs === undefined ? withoutAdditions : (response) => shownResponse(withoutAdditions(response), shownAs),
      unpack: responses?.unpack,
      onHop(began) {
        [hops, at] = [hops + 1, began];
      },
      onCookies: runtime.source.traits.renders ? keepCookies : undefined,
      recording,
    };
    const open = stream && new AbortController();
    const close = open && (() => open.abort());
    const further = validators ?? resumeHeaders;
    const headers = further ? withFields(request.headers, further) : request.headers;
    try {
      const sent: TaskRequest = withFields(request, {
        headers,
        stream: open && { maxBytes: stream.maxBytes, signal: open.signal },
        task: rules,
      });
      const response = await send(sent);
      if (runtime.source.traits.renders) ownUrl = response.url;
      return { response, at, fetch, files, rendered: () => rendered, close, bookmark, direct: hops === 1 };
    } catch (error) {
      close?.();
      throw error;
    }
  };
}
