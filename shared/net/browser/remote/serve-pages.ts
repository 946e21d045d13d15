// The renderer function's side of one invocation: it renders the pages that the fetcher sends, until that says `end`.
import { messageOf } from '../../../base/errors.js';
import { Failure } from '../../../base/failures.js';
import type { AnswerRequest, PageAnswer, Renderer, RenderJob } from '../renderer.js';
import { type MailBucket, openMailbox } from './mailbox.js';
import { ALIVE_MS, type RenderEvent, type SentAnswer, type ToFetcher, type ToRenderer } from './messages.js';

interface OpenPage {
  ending: AbortController;
  /** Takes the answer to the request of that number. */
  waiting: Map<number, (answer: PageAnswer | undefined) => void>;
  done: Promise<void>;
}

export async function servePages(
  renderer: Renderer,
  bucket: MailBucket,
  { token }: RenderEvent,
  patienceMs = 3 * ALIVE_MS,
): Promise<void> {
  let calls = { reads: 0, writes: 0 };
  const counted: MailBucket = {
    ...bucket,
    get: (key) => bucket.get(key).finally(() => calls.reads++),
    put: (key, text) => bucket.put(key, text).finally(() => calls.writes++),
  };
  const mailbox = openMailbox<ToFetcher>(counted, token, 'renderer');
  const pages = new Map<number, OpenPage>();
  const keptBodies = new Map<number | undefined, string>();
  const over = new AbortController();
  const silence = setTimeout(() => over.abort(), patienceMs);
  let requests = 0;

  function takeCalls(): typeof calls {
    const taken = calls;
    calls = { reads: 0, writes: 0 };
    return taken;
  }

  function open(page: number, job: RenderJob): OpenPage {
    const ending = new AbortController();
    const waiting: OpenPage['waiting'] = new Map();
    const ask: AnswerRequest = (asked) =>
      new Promise((resolve) => {
        waiting.set(++requests, resolve);
        mailbox.send({ type: 'request', page, request: requests, asked });
      });
    async function render(): Promise<void> {
      try {
        const rendered = await renderer.render(job, ask, ending.signal);
        mailbox.send({ type: 'rendered', page, rendered: { ...rendered }, ...takeCalls() });
      } catch (error) {
        const kind = error instanceof Failure ? error.kind : 'network';
        if (!ending.signal.aborted)
          mailbox.send({ type: 'failed', page, kind, message: messageOf(error), ...takeCalls() });
      }
      for (const resolve of waiting.values()) resolve(undefined);
    }
    return { ending, waiting, done: render().finally(() => pages.delete(page)) };
  }

  function whole({ keptAs, body = keptBodies.get(keptAs) ?? '', ...head }: SentAnswer): PageAnswer {
    if (keptAs !== undefined) keptBodies.set(keptAs, body);
    return { ...head, body };
  }

  function take(message: ToRenderer): void {
    silence.refresh();
    if (message.type === 'render') pages.set(message.page, open(message.page, message.job));
    else if (message.type === 'cancel') pages.get(message.page)?.ending.abort();
    else if (message.type === 'end') over.abort();
    else if (message.type === 'answer') {
      // The body is kept even if its page has ended, since other pages will refer to it.
      const answer = message.answer && whole(message.answer);
      const waiting = pages.get(message.page)?.waiting;
      waiting?.get(message.request)?.(answer);
      waiting?.delete(message.request);
    }
  }

  try {
    await mailbox.receive((message) => take(message as ToRenderer), over.signal);
  } finally {
    clearTimeout(silence);
    for (const { ending } of pages.values()) ending.abort();
    await Promise.all([...pages.values()].map(({ done }) => done));
    await mailbox.clear();
  }
}
