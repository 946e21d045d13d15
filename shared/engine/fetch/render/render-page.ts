// The worker's side of rendering. This folder is loaded when a source first asks for a page to be rendered.
import { setMaxListeners } from 'node:events';
import { Postponed } from '../../../base/failures.js';
import type { HttpResponse } from '../../../base/http.js';
import type { Log } from '../../../base/log.js';
import type { Redactor } from '../../../base/options/source-options.js';
import { type RenderRequest, renderedResponse } from '../../../base/rendering.js';
import { chromiumRenderer } from '../../../net/browser/chromium.js';
import type { Renderer, RenderJob } from '../../../net/browser/renderer.js';
import type { Attempt } from '../../../net/layer.js';
import type { Stack } from '../../../net/stack.js';
import type { Clock } from '../../../store/ports/clock.js';
import type { Host } from '../../context/hosts.js';
import type { SourceRuntime } from '../../context/source-runtime.js';
import { pageRequests, REQUESTS_AT_ONCE } from './page-requests.js';
import { type ScriptCache, scriptCache } from './script-cache.js';

const LEAST_GRACE_MS = 3_000;

export interface PageToRender extends RenderRequest {
  /** The document's URL, with the route that the task names after its `#`. */
  url: string;
  /** The cookies of the source's jar that scripts may read, as in a `Cookie` header. */
  cookies: string;
  mayGoTo(url: string): boolean;
}

export interface Rendering {
  render(runtime: SourceRuntime, stack: Stack, attempt: Attempt, page: PageToRender): Promise<HttpResponse>;
  close(): Promise<void>;
}

interface RenderingParts {
  redactor: Redactor;
  clock: Clock;
  log: Log;
  host(name: string): Host;
  renderer: Renderer | undefined;
}

function jobOf({ options }: SourceRuntime, group: string, page: PageToRender): RenderJob {
  const { url, waitFor, scroll, click, endpoint } = page;
  return {
    url,
    group,
    waitFor,
    scroll,
    click,
    endpoint,
    userAgent: options.headers['user-agent'],
    timeZone: options.timeZone,
    cookies: page.cookies.split('; ').filter(Boolean),
    timeoutMs: options.timeout,
    // A request may have to wait in line behind those of all the other open pages.
    graceMs: LEAST_GRACE_MS + (1000 * options.concurrency * REQUESTS_AT_ONCE) / options.rate,
    maxChars: options.maxBodySize,
  };
}

/** The attempt under which a page's own requests go. If the run's budget refuses one of them, the page ends. */
function pageAttempt(attempt: Attempt, ending: AbortController): Attempt {
  function end(error: unknown): never {
    ending.abort(error);
    throw error;
  }
  return {
    ...attempt,
    signal: ending.signal,
    isPatient: true,
    // The bodies go to the browser, and may arrive after the task has ended, so they take no share of its memory.
    room: undefined,
    onStatus: undefined,
    beforeRequest: () => attempt.beforeRequest().catch(end),
    onRequest(proxy) {
      ending.signal.throwIfAborted();
      try {
        attempt.onRequest(proxy);
      } catch (error) {
        end(error);
      }
    },
  };
}

export function createRendering({
  redactor,
  clock,
  log,
  host,
  renderer = chromiumRenderer({ log }),
}: RenderingParts): Rendering {
  const caches = new Map<string, { group: string; scripts: ScriptCache }>();

  return {
    async render(runtime, stack, attempt, page) {
      // Tabs and scripts are shared only within one run of one source.
      const group = `${runtime.name} ${attempt.runStartedAt ?? attempt.walk}`;
      const known = caches.get(runtime.name);
      const scripts = known?.group === group ? known.scripts : scriptCache();
      caches.set(runtime.name, { group, scripts });

      const ending = new AbortController();
      setMaxListeners(0, ending.signal);
      const stop = (): void => ending.abort(new Postponed(clock.now(), 'the worker is stopping'));
      if (attempt.signal.aborted) stop();
      attempt.signal.addEventListener('abort', stop);
      const own = pageAttempt(attempt, ending);
      const requests = pageRequests({
        runtime,
        redactor,
        request: page,
        send: (request) => stack(own)(request),
        scripts,
        mayGoTo: page.mayGoTo,
        hold: ({ url, waitMs }) => host(new URL(url).host).pacer.hold({ waitMs, refused: true }),
        ending,
      });
      try {
        const job = jobOf(runtime, group, page);
        const { html, waitedInVain, streams } = await renderer.render(job, requests.answer, ending.signal);
        ending.signal.throwIfAborted();
        attempt.room?.add(html.length);
        const document = requests.document();
        const url = document.url === page.document.url ? page.url : document.url;
        return renderedResponse(document, url, html, { failed: requests.failed(streams), waitedInVain });
      } finally {
        attempt.signal.removeEventListener('abort', stop);
        ending.abort(new Postponed(clock.now(), 'the page has been read'));
      }
    },
    close: () => renderer.close(),
  };
}
