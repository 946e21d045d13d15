// The fetcher's side of one invocation of the renderer function. It lasts while any of its pages is open.
import { AsyncResource } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { messageOf } from '../../../base/errors.js';
import { Failure, Postponed } from '../../../base/failures.js';
import type { Log } from '../../../base/log.js';
import type { Count } from '../../../store/meter/meter.js';
import { gbSeconds, RENDERER_MEMORY_MB } from '../../../store/meter/units.js';
import type { AnswerRequest, PageAnswer, PageRequest, RenderedPage, Renderer } from '../renderer.js';
import { type MailBucket, openMailbox } from './mailbox.js';
import { ALIVE_MS, type RenderEvent, type SentAnswer, type ToRenderer, toFetcher } from './messages.js';

/** Lambda stops a function after 15 minutes, and a page may take 10. */
const INTAKE_MS = 4 * 60_000;
/** How long the function is given to return once its last page has ended. */
const END_MS = 15_000;
const KEPT_CHARS = 32 * 2 ** 20;

export interface RendererFunction {
  bucket: MailBucket;
  /** Resolves when the function returns. Rejects if it crashes or times out, and with `Postponed` if Lambda is full. */
  invoke(event: RenderEvent, signal: AbortSignal): Promise<void>;
  count: Count;
  log: Log;
}

/** The function or its mailbox failed, and every page that was open in it is told so. */
export class RendererGone extends Failure {
  constructor(reason: string) {
    super('network', `The renderer function failed while it showed the page: ${reason}`);
  }
}

export interface Invocation extends Pick<Renderer, 'render'> {
  takesPages(): boolean;
  /** Whether it has had more than one page, so that a crash may be any one's fault. */
  wasShared(): boolean;
}

interface OpenPage {
  answer: AnswerRequest;
  resolve(page: RenderedPage): void;
  reject(error: unknown): void;
}

export function startInvocation({ bucket, invoke, count, log }: RendererFunction): Invocation {
  // The invocation outlasts the message that started it. So its usage is gathered here, and each page that ends takes
  // what has been gathered to its own tab.
  let unbilled = { s3Reads: 0, s3Writes: 0, lambdaInvocations: 1 };
  const counted: MailBucket = {
    ...bucket,
    get: (key) => bucket.get(key).finally(() => unbilled.s3Reads++),
    put: (key, text) => bucket.put(key, text).finally(() => unbilled.s3Writes++),
  };
  const token = randomUUID();
  const mailbox = openMailbox<ToRenderer>(counted, token, 'fetcher');
  const pages = new Map<number, OpenPage>();
  const keptBodies = new Map<string, number>();
  const [listening, waiting] = [new AbortController(), new AbortController()];
  const began = performance.now();
  let [pageCount, keptChars, billedUntil, stoppedAt] = [0, 0, began, Infinity];

  function bill(): void {
    const until = Math.min(performance.now(), stoppedAt);
    count('rendererGbSeconds', gbSeconds(until - billedUntil, RENDERER_MEMORY_MB));
    for (const item of ['s3Reads', 's3Writes', 'lambdaInvocations'] as const) count(item, unbilled[item]);
    [billedUntil, unbilled] = [until, { s3Reads: 0, s3Writes: 0, lambdaInvocations: 0 }];
  }

  function shortened({ kind }: PageRequest, answer: PageAnswer): SentAnswer {
    const { body, ...head } = answer;
    if (kind !== 'script' && kind !== 'style') return answer;
    const keptAs = keptBodies.get(body);
    if (keptAs !== undefined) return { ...head, keptAs };
    if (keptChars + body.length > KEPT_CHARS) return answer;
    keptChars += body.length;
    keptBodies.set(body, keptBodies.size);
    return { ...answer, keptAs: keptBodies.size - 1 };
  }

  function take(received: unknown): void {
    const message = toFetcher.parse(received);
    const open = pages.get(message.page);
    if (message.type === 'request') {
      const { page, request, asked } = message;
      void open?.answer(asked).then((answer) => {
        if (pages.has(page))
          mailbox.send({ type: 'answer', page, request, answer: answer && shortened(asked, answer) });
      });
      return;
    }
    unbilled.s3Reads += message.reads;
    unbilled.s3Writes += message.writes;
    if (message.type === 'rendered') open?.resolve(message.rendered);
    else open?.reject(new Failure(message.kind, message.message));
  }

  function failAll(error: unknown): void {
    listening.abort();
    const reason = error instanceof Postponed ? error : new RendererGone(messageOf(error));
    for (const { reject } of pages.values()) reject(reason);
  }

  const alive = setInterval(() => mailbox.send({ type: 'alive' }), ALIVE_MS);
  const received = mailbox.receive(take, listening.signal).catch(failAll);
  const returned = invoke({ token }, waiting.signal)
    .then(
      () => new Error('it heard nothing from the fetcher'),
      (error: unknown) => error,
    )
    .then((error) => {
      stoppedAt = error instanceof Postponed ? billedUntil : performance.now();
      failAll(error);
    });

  /** The last page waits for this, since Lambda freezes a fetcher that has returned. */
  async function end(): Promise<void> {
    clearInterval(alive);
    listening.abort();
    if (stoppedAt === Infinity) mailbox.send({ type: 'end' });
    const timer = setTimeout(() => waiting.abort(), END_MS);
    await Promise.all([received, returned]);
    clearTimeout(timer);
    await mailbox.clear().catch((error: unknown) => {
      log('warn', "The renderer's messages were not removed, and are left to expire.", { error: messageOf(error) });
    });
  }

  return {
    takesPages: () => !listening.signal.aborted && performance.now() - began < INTAKE_MS,
    wasShared: () => pageCount > 1,
    async render(job, answer, signal) {
      const page = pageCount++;
      function cancel(): void {
        mailbox.send({ type: 'cancel', page });
        pages.get(page)?.reject(signal.reason);
      }
      signal.addEventListener('abort', cancel);
      try {
        return await new Promise<RenderedPage>((resolve, reject) => {
          // Bound, so that the calls made for a page's requests are metered on that page's tab.
          pages.set(page, { answer: AsyncResource.bind(answer), resolve, reject });
          mailbox.send({ type: 'render', page, job });
        });
      } finally {
        signal.removeEventListener('abort', cancel);
        pages.delete(page);
        if (pages.size === 0) await end();
        bill();
      }
    },
  };
}
