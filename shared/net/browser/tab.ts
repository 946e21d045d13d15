// One tab, in a browser context of its own, so that it shares no process, cookie or storage with another.
//
// Requests are caught with CDP's Fetch domain, which unlike Playwright's `route` sees each hop of a redirect. Whatever
// is not caught, such as a WebSocket, a service worker or a speculative load, meets a proxy that leads nowhere.
import type { Browser, CDPSession, Frame, Page } from 'playwright-core';
import { CLOSE_WAYS_OUT, STOP } from './page-scripts.js';
import type { AnswerRequest, PageAnswer, PageRequest, RenderJob } from './renderer.js';

/** No resolver answers for `.invalid`. Without the bypass rule, Chromium would reach loopback addresses directly. */
const NOWHERE = { server: 'http://nowhere.invalid:1', bypass: '<-loopback>' };

/** Shown between two routes of one document. It is on their origin, since `about:blank` would end the tab's process. */
const BLANK_PATH = '/.weir-blank';
const BLANK: PageAnswer = { status: 200, headers: [['content-type', 'text/html']], body: '' };

/** The kinds of resource that are fetched. A worker's script is `Other`. */
const KINDS: Record<string, PageRequest['kind']> = {
  Document: 'frame',
  Script: 'script',
  Other: 'script',
  Stylesheet: 'style',
  XHR: 'data',
  Fetch: 'data',
  Preflight: 'data',
};

/** Takes the events of the page that the tab is showing. */
export interface TabListener {
  answer: AnswerRequest;
  /** Comes in order with the results of scripts, and so may come before `answer` is called. */
  onRequest(request: Pick<PageRequest, 'method' | 'url' | 'body'>): void;
  onStream(url: string): void;
  onCrash(): void;
}

export interface Tab {
  page: Page;
  /** Starts to load a page, and resolves once its document has replaced the last one. */
  show(job: RenderJob, listener: TabListener): Promise<void>;
  /** Stops the page, and removes what it stored, so that a page reads the same whichever came before it. */
  clear(): Promise<void>;
  close(): Promise<void>;
}

interface Paused {
  requestId: string;
  frameId: string;
  resourceType: string;
  request: { url: string; method: string; headers: Record<string, string>; postData?: string };
}

async function fillScreen(session: CDPSession): Promise<void> {
  const { windowId } = await session.send('Browser.getWindowForTarget');
  await session.send('Browser.setWindowBounds', { windowId, bounds: { windowState: 'fullscreen' } });
}

export async function openTab(browser: Browser, { userAgent, timeZone, endpoint }: RenderJob): Promise<Tab> {
  const context = await browser.newContext({
    proxy: NOWHERE,
    serviceWorkers: 'block',
    acceptDownloads: false,
    timezoneId: timeZone,
    locale: 'en-US',
    ...(userAgent && { userAgent }),
  });
  await context.addInitScript(CLOSE_WAYS_OUT);
  const page = await context.newPage();
  const session = await context.newCDPSession(page);
  const mainFrame = (await session.send('Page.getFrameTree')).frameTree.frame.id;
  // Even a headless Chromium draws its toolbars, which is a third of the work for a small page. A full screen has none,
  // and a browser that has no windows refuses.
  if (!endpoint) await Promise.allSettled([fillScreen(session)]);
  const origins = new Set<string>();
  let listener: TabListener | undefined;
  let documents = 0;

  function requestOf({ request, resourceType, frameId }: Paused): PageRequest | undefined {
    const { url, method, postData: body } = request;
    const headers = Object.fromEntries(
      Object.entries(request.headers).map(([name, text]) => [name.toLowerCase(), text]),
    );
    const { accept = '' } = headers;
    if (accept === 'text/event-stream') listener?.onStream(url);
    const isUnwanted = accept === 'text/event-stream' || (resourceType === 'Other' && accept.startsWith('image/'));
    const kind = KINDS[resourceType];
    if (!kind || isUnwanted || /prefetch/.test(headers['sec-purpose'] ?? headers.purpose ?? '')) return undefined;
    // A request that comes before the first document is the last page's.
    if (kind !== 'frame' || frameId !== mainFrame)
      return documents > 0 ? { kind, url, method, headers, body } : undefined;
    origins.add(new URL(url).origin);
    return { kind: documents++ === 0 ? 'start' : 'page', url, method, headers, body };
  }

  async function respond(paused: Paused): Promise<unknown> {
    const { requestId } = paused;
    const request = requestOf(paused);
    if (request?.kind === 'start') await session.send('Emulation.setScriptExecutionDisabled', { value: false });
    const isBlank = !listener && request?.url.endsWith(BLANK_PATH);
    const answer = isBlank ? BLANK : request && (await listener?.answer(request));
    // An aborted navigation leaves the page as it is, while any other failure would show the browser's error page.
    const errorReason = paused.resourceType === 'Document' ? 'Aborted' : 'Failed';
    const fail = (): Promise<unknown> => session.send('Fetch.failRequest', { requestId, errorReason });
    if (!answer) return fail();
    const responseHeaders = answer.headers.map(([name, value]) => ({ name, value }));
    const { status: responseCode, body } = answer;
    // Chromium refuses an answer with a malformed header, and a status that it has no phrase for.
    const responsePhrase = responseCode === 200 ? 'OK' : String(responseCode);
    return session
      .send('Fetch.fulfillRequest', { requestId, responseCode, responsePhrase, responseHeaders, body })
      .catch(fail);
  }

  // An answer fails if the page has cancelled its request or has gone, and then nobody is waiting for it.
  session.on('Fetch.requestPaused', (paused) => void Promise.allSettled([respond(paused)]));
  page.on('request', (request) => {
    if (/^(document|script|xhr|fetch)$/.test(request.resourceType()))
      listener?.onRequest({ method: request.method(), url: request.url(), body: request.postData() ?? undefined });
  });
  page.on('websocket', (socket) => listener?.onStream(socket.url()));
  page.on('crash', () => listener?.onCrash());
  page.on('popup', (popup) => void Promise.allSettled([popup.close()]));
  await session.send('Fetch.enable', { patterns: [{ urlPattern: 'http*' }] });

  return {
    page,
    async show({ url, cookies }, next) {
      // A change of route alone would load no document.
      if (url.includes('#') && url.split('#')[0] === page.url().split('#')[0])
        await page.goto(new URL(BLANK_PATH, url).href, { waitUntil: 'commit' });
      [listener, documents] = [next, 0];
      const home = new URL('/', url).href;
      for (const pair of cookies) {
        const [name = '', ...value] = pair.split('=');
        // A cookie that Chromium finds malformed would not have been there for a visitor either.
        await Promise.allSettled([session.send('Network.setCookie', { name, value: value.join('='), url: home })]);
      }
      const navigated = session.send('Page.navigate', { url }).then(({ errorText }) => {
        if (errorText) throw new Error(errorText);
      });
      // Until Playwright has heard of the new document, it would run scripts in the old one.
      const predicate = (frame: Frame): boolean => frame === page.mainFrame() && documents > 0;
      await Promise.all([navigated, page.waitForEvent('framenavigated', { predicate, timeout: 0 })]);
    },
    async clear() {
      listener = undefined;
      // Going to a blank page would do this too, but costs half as much again as loading the page did.
      await page.evaluate(STOP);
      await session.send('Emulation.setScriptExecutionDisabled', { value: true });
      await Promise.all([
        context.clearCookies(),
        ...[...origins].map((origin) =>
          session.send('Storage.clearDataForOrigin', { origin, storageTypes: 'local_storage,indexeddb,cache_storage' }),
        ),
      ]);
      origins.clear();
    },
    close() {
      listener = undefined;
      return context.close();
    },
  };
}
