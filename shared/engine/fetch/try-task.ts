// Turns the result of one try at a task, or the error that ended it, into the task's next state.

import { maskDoubt } from '../../base/doubts/doubt.js';
import { messageOf } from '../../base/errors.js';
import { Failure, Postponed, Skipped, Throttled } from '../../base/failures.js';
import { HostBusy } from '../../net/hosts/host-pacer.js';
import { ProxyFailure } from '../../net/wire/proxy-failure.js';
import { SourceReset } from '../../output/fence.js';
import type { Entry } from '../../output/staging.js';
import { HookLeft } from '../../sources/call-hook.js';
import { FailureWithTasks, type TaskSpec } from '../../sources/source.js';
import type { Store } from '../../store/ports/store.js';
import type { Job } from '../context/job.js';
import type { Found } from '../frontier/admit.js';
import {
  afterFailure,
  afterOwnFault,
  type ClaimedTask,
  done,
  type FailureContext,
  type GonePages,
  givenBack,
  isProbe,
  probed,
  showable,
  type Task,
} from '../state/task.js';
import { type ClaimedRow, ClaimLost } from './claim.js';
import { type Held, type Read, readTask, type TaskContext } from './read-task.js';

const MAX_ERROR_CHARS = 1_000;
/** A host that has refused one task this often, and for this long, is not throttling but broken. */
const THROTTLED_TOO_OFTEN = { times: 10, ms: 3_600_000 };
/** Delays before retries that spend no try when a proxy drops a request. After these, the fault is taken to be the page's. */
const FREE_DELAYS_MS = [1_000, 2_000, 4_000, 8_000];

export interface Outcome {
  task: Task;
  entries?: Entry[];
  /** The receipts of the pieces that were staged while the task was read. */
  receipts?: string | undefined;
  finds?: Found[];
  /** The try went wrong. */
  erred?: boolean;
  dead?: boolean;
  /** Nothing in the lane can go before this. */
  notBefore?: number;
  status?: number | undefined;
  held?: Held<Outcome> | undefined;
}

function failureContext({ clock, random }: Pick<Store, 'clock' | 'random'>, { runtime, run }: Job): FailureContext {
  return { retry: runtime.options.retry, run: run.number, now: clock.now(), chance: random.fraction() };
}

function spendTry({ ports, job }: TaskContext, task: ClaimedTask, { kind, masked, doubt }: Failure): Outcome {
  const { redactor } = ports.config;
  const error = masked(redactor.text).slice(0, MAX_ERROR_CHARS);
  const failure = new Failure(kind, error, undefined, doubt && maskDoubt(doubt, redactor.text));
  return { ...afterFailure(showable(task, redactor), failure, failureContext(ports, job)), erred: true };
}

/** Whatever an origin can cause is a `Failure` by now, so any other error comes from the store, or from a bug. */
function ownFault({ ports, job }: TaskContext, task: ClaimedTask, error: unknown): Outcome {
  const { redactor } = ports.config;
  const message = redactor.text(`A fault in Weir or its store: ${messageOf(error)}`).slice(0, MAX_ERROR_CHARS);
  const stack = error instanceof Error ? error.stack : undefined;
  ports.log('warn', message, { source: job.runtime.name, run: job.run.id, url: task.url, stack });
  const next = afterOwnFault(showable(task, redactor), message, failureContext(ports, job));
  return { ...next, erred: next.task.state !== 'pending' };
}

/** A wait for another host than the task's own, as after a redirect, does not hold up the task's lane. */
function waitFor(task: ClaimedTask, host: string, until: number): Outcome {
  return host === new URL(task.url).host
    ? { task: givenBack(task), notBefore: until }
    : { task: { ...givenBack(task), due: Math.ceil(until) } };
}

function droppedByProxy(context: TaskContext, task: ClaimedTask, failure: ProxyFailure): Outcome {
  const { dropped = 0 } = task;
  const delay = FREE_DELAYS_MS[dropped];
  if (delay === undefined) return spendTry(context, task, failure);
  return { task: { ...givenBack(task), dropped: dropped + 1, due: context.ports.clock.now() + delay } };
}

async function heldBack(
  context: TaskContext,
  task: ClaimedTask,
  { url, waitMs, message }: Throttled,
): Promise<Outcome> {
  const { ports } = context;
  const now = ports.clock.now();
  const { host } = new URL(url);
  const notBefore = await ports.host(host).pacer.hold({ waitMs, refused: true });
  const throttled = { times: (task.throttled?.times ?? 0) + 1, since: task.throttled?.since ?? now };
  if (throttled.times < THROTTLED_TOO_OFTEN.times || now - throttled.since < THROTTLED_TOO_OFTEN.ms) {
    // The rest of the batch waits out a short hold, which costs less than claiming it again.
    if (notBefore <= now + ports.tuning.maxWaitMs) return { task: givenBack({ ...task, throttled }) };
    const fields = { source: context.job.runtime.name, host };
    ports.log('warn', `${host} is held back until ${new Date(notBefore).toISOString()} (${message})`, fields);
    return waitFor({ ...task, throttled }, host, notBefore);
  }
  return {
    ...spendTry(context, task, new Failure('server', `${message}, ${throttled.times} times in over an hour`)),
    notBefore,
  };
}

/** Details are part of their list's records, so they are fetched whenever it is, even if its links are not followed. */
function findsOf({ runtime }: Job, { named, leaf, addedAt }: Task, tasks: TaskSpec[]): Found[] {
  const details = runtime.source.pages?.details;
  if (details === undefined) return leaf ? [] : named ? tasks.map((found) => ({ ...found, named })) : tasks;
  return tasks.flatMap((found) => {
    if (details.isDetail(found.data))
      return { ...found, named, leaf, added: addedAt === undefined ? undefined : { at: addedAt } };
    return leaf ? [] : { ...found, named };
  });
}

export function tryTask(context: TaskContext, row: ClaimedRow): Promise<Outcome> {
  return outcomeOf(context, row.value, () => readTask(context, row));
}

async function outcomeOf(context: TaskContext, task: ClaimedTask, read: () => Promise<Read>): Promise<Outcome> {
  const run = context.job.run.number;
  const at = context.ports.clock.now();
  try {
    const result = await read();
    const { entries, receipts, tasks, status, held } = result;
    if (isProbe(task)) return { task: probed(task, result.suspicion ?? task.suspicion), status };
    return {
      task: done(task, run, result),
      entries,
      receipts,
      finds: findsOf(context.job, task, tasks),
      status,
      held: held && { ...held, release: () => outcomeOf(context, task, held.release) },
    };
  } catch (error) {
    if (task.suspicion?.stage === 'probe' && (error instanceof Failure || error instanceof Skipped)) {
      const unanswered = error instanceof Failure && (error.kind === 'network' || error.kind === 'server');
      return { task: probed(task, { ...task.suspicion, unanswered }) };
    }
    if (error instanceof FailureWithTasks)
      return { ...spendTry(context, task, error), finds: findsOf(context.job, task, error.tasks) };
    if (error instanceof Skipped) {
      const evidence: GonePages | undefined =
        error.gone && task.addedAt !== undefined ? { gone: error.gone, at } : undefined;
      return { task: done(task, run, { counts: { [error.outcome]: 1 }, evidence }) };
    }
    // It counts as a lost claim, or a hook that outlasts every Lambda would be tried for ever.
    if (error instanceof HookLeft) return { task: { ...givenBack(task), lost: (task.lost ?? 0) + 1 } };
    if (error instanceof HostBusy) return waitFor(task, error.host, error.until);
    if (error instanceof ProxyFailure) return droppedByProxy(context, task, error);
    if (error instanceof Postponed) return { task: givenBack(task), notBefore: error.until };
    if (error instanceof Throttled) return heldBack(context, task, error);
    if (error instanceof Failure) return spendTry(context, task, error);
    // The write that gives it back will fail too, and the lane will look at the task again.
    if (error instanceof ClaimLost) return { task: givenBack(task) };
    // A reset is no fault. The batch's next write meets it too, and ends the batch.
    if (error instanceof SourceReset) return { task: givenBack(task) };
    return ownFault(context, task, error);
  }
}
