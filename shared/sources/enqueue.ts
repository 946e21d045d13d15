// The tasks that a `parse` hook adds with `enqueue`. They leave with the reading's other tasks, and so are stored
// before the page counts as done. This wraps a source of any type that has the hook.
import { AsyncLocalStorage } from 'node:async_hooks';
import { digest } from '../base/digest.js';
import { isGone, Skipped, statusFailure } from '../base/failures.js';
import type { HttpResponse } from '../base/http.js';
import type { EnqueuedRequest, ParseContext } from '../base/options/source-options.js';
import { parseJson, stringifyJson } from '../base/records/json.js';
import { MAX_LINKS_A_PAGE, MAX_URL_LENGTH } from '../base/url-limits.js';
import { hookJson } from './call-hook.js';
import { type Enqueued, enqueuedIn } from './enqueued-task.js';
import { FailureWithTasks, type Reading, type Source, type TaskSpec } from './source.js';

interface HookedTask {
  own: Enqueued | undefined;
  add(url: URL, enqueued: Enqueued): void;
}

/** Carries the task to its hook, which is called deep inside a source. */
const hookedTask = new AsyncLocalStorage<HookedTask>();

const REQUEST_KEYS = new Set(['url', 'method', 'headers', 'body']);

function checkedRequest(given: string | URL | EnqueuedRequest, base: string): { url: URL } & Enqueued {
  const request = typeof given === 'string' || given instanceof URL ? { url: given } : given;
  if (!(typeof request?.url === 'string' || request?.url instanceof URL) || request.url === '')
    throw new TypeError('enqueue takes a URL, or a request that has a `url`.');
  const unknown = Object.keys(request).find((key) => !REQUEST_KEYS.has(key));
  if (unknown) throw new TypeError(`enqueue takes a request's url, method, headers and body, and not \`${unknown}\`.`);
  const url = URL.parse(String(request.url), base);
  if (!url || !/^https?:$/.test(url.protocol) || url.href.length > MAX_URL_LENGTH)
    throw new TypeError(`enqueue takes an http or https URL of at most ${MAX_URL_LENGTH} characters.`);
  url.hash = '';
  const { body } = request;
  if (body !== undefined && typeof body !== 'string')
    throw new TypeError("enqueue takes a request's `body` as text, such as from JSON.stringify.");
  const method = (request.method ?? (body === undefined ? 'GET' : 'POST')).toUpperCase();
  // `Headers` refuses what cannot be sent, and puts the names in lower case and in order.
  const headers = request.headers && Object.fromEntries(new Headers(request.headers));
  return { url, method: method === 'GET' ? undefined : method, headers, body };
}

/** `close` ends the use of `enqueue`, since a task that came after the hook's result would be lost. */
export function enqueueTools(base: string): Pick<ParseContext, 'enqueue' | 'data'> & { close(): void } {
  const task = hookedTask.getStore();
  let isOpen = true;
  return {
    data: task?.own?.data === undefined ? undefined : parseJson(task.own.data),
    enqueue(given, data) {
      if (!isOpen || !task) throw new Error('enqueue was called after the parse hook had returned. Await its caller.');
      const { url, ...request } = checkedRequest(given, base);
      task.add(url, { ...request, data: data === undefined ? undefined : stringifyJson(hookJson('parse', data)) });
    },
    close() {
      isOpen = false;
    },
  };
}

/** Empty for a plain GET. Responses to other requests for one URL are different pages, and need different keys. */
function requestSuffix({ method, headers, body }: Enqueued): string {
  const parts = [method, headers, body];
  return parts.some((part) => part !== undefined) ? `#${digest(JSON.stringify(parts)).slice(0, 12)}` : '';
}

function taskFor(source: Source, from: TaskSpec, url: URL, enqueued: Enqueued): TaskSpec {
  const depth = from.depth + 1;
  const link = source.pages?.linked?.(url, from);
  const suffix = requestSuffix(enqueued);
  if (link?.isInScope && suffix === '' && enqueued.data === undefined) return link.task;
  // The data is part of the identity, or of two records that need the same page, only the first would get it.
  const identity = `enqueued ${link?.task.identity ?? url.href}${suffix} ${digest(enqueued.data ?? '')}`;
  return { identity, url: url.href, depth, data: { kind: 'enqueued', enqueued } };
}

/** Keeps apart the records of different requests for one URL, and makes those of differing data rivals for a key. */
function ownedBy(enqueued: Enqueued, reading: Reading): Reading {
  const { owner, records } = reading;
  const suffix = requestSuffix(enqueued);
  return {
    ...reading,
    records: records.map((record) => (owner && record.key === owner ? { ...record, key: owner + suffix } : record)),
    owner: owner && `${owner}${suffix} ${enqueued.data ?? ''}`,
  };
}

/** `readOwn` reads an enqueued task for a source that cannot, since its own tasks are not pages. */
export function withEnqueue(
  source: Source,
  readOwn: (task: TaskSpec, response: HttpResponse) => Promise<Reading>,
): Source {
  const readsPages = source.pages?.linked !== undefined;
  const isForeign = (task: TaskSpec): boolean => !readsPages && enqueuedIn(task.data) !== undefined;
  const { toArchive, placeholders } = source;
  return {
    ...source,
    toArchive: toArchive && ((task) => (isForeign(task) ? task : toArchive(task))),
    placeholders: placeholders && ((task) => (isForeign(task) ? {} : placeholders(task))),

    request(task, walk) {
      const own = enqueuedIn(task.data);
      if (own === undefined) return source.request(task, walk);
      const request = readsPages ? source.request(task, walk) : { url: task.url, headers: {} };
      return {
        ...request,
        method: own.method ?? 'GET',
        headers: { ...request.headers, ...own.headers },
        body: own.body,
      };
    },

    async read(task, response, walk, context) {
      const own = enqueuedIn(task.data);
      if (own && isGone(response.status)) throw new Skipped('notFound');
      if (isForeign(task) && response.status >= 300) throw statusFailure(response);
      const added = new Map<string, TaskSpec>();
      let carriesData = false;
      const add: HookedTask['add'] = (url, enqueued) => {
        const next = taskFor(source, task, url, enqueued);
        carriesData ||= enqueued.data !== undefined;
        if (added.set(next.identity, next).size > MAX_LINKS_A_PAGE)
          throw new RangeError(`enqueue takes at most ${MAX_LINKS_A_PAGE} requests from one response.`);
      };
      const reading = await hookedTask
        .run({ own, add }, () =>
          isForeign(task) ? readOwn(task, response) : source.read(task, response, walk, context),
        )
        .catch((error: unknown) => {
          if (!(error instanceof FailureWithTasks)) throw error;
          throw new FailureWithTasks(error, [...error.tasks, ...added.values()]);
        });
      return {
        ...(own ? ownedBy(own, reading) : reading),
        tasks: [...reading.tasks, ...added.values()],
        // The page cache would keep the data, which is part of a record, where `erase` does not look. And a server
        // answers a validator on a POST with 412, and not with 304.
        uncacheable: carriesData || reading.uncacheable || own?.method !== undefined,
      };
    },
  };
}
