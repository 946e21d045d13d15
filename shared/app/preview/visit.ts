// One task, fetched through the fetcher's own layers and read by its own code, with nothing staged.

import { messageOf, WeirError } from '../../base/errors.js';
import { Postponed, Skipped, Throttled } from '../../base/failures.js';
import type { HttpResponse } from '../../base/http.js';
import type { SourceRuntime } from '../../engine/context/source-runtime.js';
import { ownerOf, recordEntries } from '../../engine/fetch/entries.js';
import { taskRedirects } from '../../engine/fetch/follow-redirects.js';
import { requestFor } from '../../engine/fetch/read-task.js';
import { oneForEachKey } from '../../engine/fetch/shared-keys.js';
import type { Engine } from '../../engine/worker/engine.js';
import type { RecordEntry } from '../../output/staging.js';
import type { Reading, TaskSpec, Walk } from '../../sources/source.js';

/** Somebody is watching, and would rather be told than kept waiting for longer. */
const PATIENCE_MS = 90_000;
const LEAST_WAIT_MS = 100;
const NEVER = new AbortController().signal;

const SKIPPED: Record<string, string> = {
  robots: 'robots.txt forbids it, so it was not fetched.',
  outOfScope: "It redirects out of the site's scope.",
  notFound: 'It is not there.',
};

export interface Visitor {
  engine: Engine;
  runtime: SourceRuntime;
  walk: Walk;
}

export interface Visit {
  task: TaskSpec;
  url: string;
  /** Each is there if the step before it went well. */
  response?: HttpResponse;
  reading?: Reading;
  entries?: RecordEntry[];
  /** Why a run would get no record from it. */
  error?: string;
}

async function fetchPage(
  { engine, runtime, walk }: Visitor,
  task: TaskSpec,
  url: string | undefined,
): Promise<HttpResponse> {
  const { clock, network } = engine;
  const hooked = await requestFor(runtime, walk, task);
  const request = { ...hooked.request, ...(url && { url }) };
  const giveUpAt = clock.now() + PATIENCE_MS;
  for (;;) {
    const send = network.sender({
      runtime,
      walk: walk.startedAt,
      priority: runtime.options.priority,
      signal: NEVER,
      isRetry: false,
      beforeRequest: async () => {},
      onRequest: () => {},
    });
    try {
      const follow = taskRedirects(runtime.source, task)(send);
      return hooked.withoutAdditions(await follow(request));
    } catch (error) {
      if (!(error instanceof Postponed) || Math.max(error.until, clock.now()) > giveUpAt) throw error;
      await clock.sleep(Math.max(LEAST_WAIT_MS, error.until - clock.now()));
    }
  }
}

/** With `url`, the task's request goes there instead. A host that asks for quiet ends the preview. */
export async function visit(visitor: Visitor, task: TaskSpec, url?: string): Promise<Visit> {
  const { engine, runtime, walk } = visitor;
  const { redactor } = engine.config;
  const result: Visit = { task, url: url ?? task.url };
  try {
    const response = await fetchPage(visitor, task, url);
    Object.assign(result, { response, url: response.url });
    const reading = await runtime.source.read(task, response, walk);
    result.reading = reading;
    const from = {
      task: task.identity,
      claim: 'preview',
      url: response.url,
      body: response.body,
      at: engine.clock.now(),
      owner: ownerOf(reading),
    };
    const all = await recordEntries({ runtime, run: { id: 'preview' }, walk }, redactor, reading.records, from);
    const { entries, doubt } = oneForEachKey(runtime, all);
    Object.assign(result, { entries, reading: { ...reading, doubt: reading.doubt ?? doubt } });
  } catch (error) {
    if (error instanceof Throttled) {
      await engine.host(new URL(error.url).host).pacer.hold({ waitMs: error.waitMs, refused: true });
      throw new WeirError(redactor.text(`${error.url} asked for a pause (${error.message}). Try again later.`));
    }
    result.error = redactor.text((error instanceof Skipped && SKIPPED[error.outcome]) || messageOf(error));
  }
  return result;
}
