// One task, fetched through the fetcher's own layers and read by its own code, with nothing staged.

import { messageOf, WeirError } from '../../base/errors.js';
import { Postponed, Skipped, Throttled } from '../../base/failures.js';
import type { Send } from '../../base/http.js';
import type { SourceRuntime } from '../../engine/context/source-runtime.js';
import { taskFetcher } from '../../engine/fetch/fetch-task.js';
import type { FetchPorts } from '../../engine/fetch/ports.js';
import { runStep, type StepInput, type TaskResponses } from '../../engine/fetch/step.js';
import type { RecordEntry } from '../../output/staging.js';
import type { Reading, TaskSpec, Walk } from '../../sources/source.js';
import type { Store } from '../../store/ports/store.js';

/** How long a preview waits for a busy host, or for a job, before it reports that instead. */
const PATIENCE_MS = 90_000;
/** The longest that a preview waits between two polls of a job. */
const PREVIEW_DELAY_MS = 10_000;
const LEAST_WAIT_MS = 100;
const NEVER = new AbortController().signal;

const SKIPPED: Record<string, string> = {
  robots: 'robots.txt forbids it, so it was not fetched.',
  outOfScope: "It redirects out of the site's scope.",
  notFound: 'It is not there.',
};

export interface Visitor {
  engine: FetchPorts;
  runtime: SourceRuntime;
  walk: Walk;
  /** The source's real store, if there is one. The engine's own is temporary. */
  stored: Store | undefined;
}

export interface Visit {
  task: TaskSpec;
  url: string;
  /** These are filled in order, as far as the visit got before an error. */
  responses?: TaskResponses;
  reading?: Reading;
  entries?: RecordEntry[];
  /** The body streams, and only its first piece was read. */
  isCutShort?: boolean;
  /** Why a run would get no record from it. */
  error?: string;
}

/** Thrown to stop a stream after its first piece, which is more than anybody reads on a screen. */
class SeenEnough extends Error {
  constructor(readonly entries: RecordEntry[]) {
    super('The preview has seen enough.');
  }
}

/** The request stack. Where a run would give the task back until its host is free, this waits. */
export function patientSender({ engine: { clock, network }, runtime, walk }: Visitor, patienceMs = PATIENCE_MS): Send {
  return async (request) => {
    const giveUpAt = clock.now() + patienceMs;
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
        return await send(request);
      } catch (error) {
        if (!(error instanceof Postponed) || Math.max(error.until, clock.now()) > giveUpAt) throw error;
        await clock.sleep(Math.max(LEAST_WAIT_MS, error.until - clock.now()));
      }
    }
  };
}

export function stepInput({ engine, runtime, walk, stored }: Visitor, task: TaskSpec): StepInput {
  const onPiece = (entries: RecordEntry[]): never => {
    throw new SeenEnough(entries);
  };
  const { redactor } = engine.config;
  return { runtime, redactor, store: stored, walk, runId: 'preview', task, claim: 'preview', onPiece };
}

/**
 * Visits the task and, while a reading only prepares the records, as a job's poll does, the task that it leads to. With
 * `url`, the first request goes there instead.
 */
export async function visit(visitor: Visitor, task: TaskSpec, url?: string): Promise<Visit> {
  const { clock } = visitor.engine;
  const giveUpAt = clock.now() + PATIENCE_MS;
  let visited = await visitOnce(visitor, task, url);
  for (;;) {
    const next = visited.reading?.preparing ? visited.reading.tasks[0] : undefined;
    if (next === undefined) return visited;
    if (clock.now() >= giveUpAt) {
      const error = `The records were not ready within ${PATIENCE_MS / 1000} s, which is as long as a preview waits.`;
      return { task: visited.task, url: visited.url, error };
    }
    await clock.sleep(Math.min(next.delayMs ?? 0, PREVIEW_DELAY_MS));
    visited = await visitOnce(visitor, next);
  }
}

/** A host that asks for quiet ends the preview. */
async function visitOnce(visitor: Visitor, task: TaskSpec, url?: string): Promise<Visit> {
  const { engine, runtime, walk } = visitor;
  const { redactor } = engine.config;
  const result: Visit = { task, url: url ?? task.url };
  try {
    const fetchTask = await taskFetcher({
      runtime,
      walk,
      task,
      url,
      send: patientSender(visitor),
      clock: engine.clock,
    });
    const responses = await fetchTask();
    Object.assign(result, { responses, url: responses.response.url });
    const { reading, finish } = await runStep(stepInput(visitor, task), responses);
    result.reading = reading;
    const { entries, doubt, counts } = await finish();
    Object.assign(result, { entries, reading: { ...reading, doubt, counts } });
  } catch (error) {
    if (error instanceof SeenEnough) return { ...result, entries: error.entries, isCutShort: true };
    if (error instanceof Throttled) {
      await engine.host(new URL(error.url).host).pacer.hold({ waitMs: error.waitMs, refused: true });
      throw new WeirError(redactor.text(`${error.url} asked for a pause (${error.message}). Try again later.`));
    }
    result.error = redactor.text((error instanceof Skipped && SKIPPED[error.outcome]) || messageOf(error));
  }
  return result;
}
