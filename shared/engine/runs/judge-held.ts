// Judges the pages that fetchers held back as possible walls, such as a block page, once the walk has nothing else to
// read. A page fails as a wall if enough others now show the same text. The rest are read again and kept. A wall on a
// page with links hides the pages behind it, as a failure does, and an added page is read with no others. In those cases a
// few pages that an earlier run read are probed for the same text, before a held page is cleared.

import { type Doubt, maskDoubt } from '../../base/doubts/doubt.js';
import { LEAST_REPEATS, noRepeats, type ProbeResult, repeatCounter } from '../../sources/repeated-text.js';
import type { Replacement } from '../../sources/source.js';
import { wallFailure } from '../../sources/wall-failure.js';
import type { Job } from '../context/job.js';
import type { RunPorts } from '../context/ports.js';
import {
  afterFailure,
  type DoneTask,
  heldText,
  isFinished,
  isOpen,
  probing,
  reopened,
  showable,
  type Task,
} from '../state/task.js';
import type { TaskRow } from '../state/task-table.js';
import { requeue } from './seed-run.js';
import { scanTasks, type Turn } from './turn.js';

const PROBES = 2 * LEAST_REPEATS;
/** Added pages are to be sealed soon, so they wait for the other probes only if one of these shows a change. */
const FIRST_PROBES_FOR_ADDED = 3;

/** A walk lasts through many runs, and a probe says nothing of what a run after it has met. */
const isProbeSince = (run: number, { suspicion }: Task): boolean =>
  suspicion?.stage === 'probe' && suspicion.run >= run;

function canProbe({ runtime: { source }, walk }: Job, since: number, { sk, value }: TaskRow): boolean {
  if (value.state !== 'done' || value.last?.text === undefined || isProbeSince(since, value)) return false;
  const isOlder =
    value.walk === walk.number && isFinished(value) && !('dismissed' in value) && (value.run ?? 0) < since;
  if (value.walk >= walk.number && !isOlder) return false;
  return source.responses?.follows?.({ ...value, identity: sk }, value.url) ?? true;
}

/** A probe is `failed` if its claims were lost too often. */
function probeResult({ state, suspicion }: Task): ProbeResult {
  const unanswered = suspicion?.stage === 'probe' ? suspicion.unanswered : undefined;
  if (unanswered || state === 'failed') return 'unanswered';
  return unanswered === undefined && suspicion?.replacement === undefined ? 'usual' : 'changed';
}

const standsForOthers = ({ last, addedAt }: Task): boolean => Boolean(last?.links) || addedAt !== undefined;

function failedAsWall(
  { config: { redactor }, clock, random }: RunPorts,
  job: Job,
  task: DoneTask,
  pages: number,
): Task {
  const { runtime, run, walk } = job;
  const replacement = heldText(task) as Replacement;
  const seen: Doubt = { kind: 'repeated-text', facts: { url: task.url, pages, excerpt: replacement.excerpt } };
  const doubt = maskDoubt(seen, redactor.text);
  const walled: DoneTask = {
    ...showable(task, redactor),
    suspicion: { stage: 'wall', walk: walk.number, replacement, doubt },
  };
  const context = { retry: runtime.options.retry, run: run.number, now: clock.now(), chance: random.fraction() };
  return afterFailure(walled, wallFailure(doubt, runtime.name), context).task;
}

export async function judgeHeld(ports: RunPorts, job: Turn, held: TaskRow<DoneTask>[]): Promise<void> {
  const { run, walk, checkpoint } = job;
  const since = held.reduce((latest, { value }) => Math.max(latest, value.run), 0);
  const seen = checkpoint.state('repeated texts', {
    counts: noRepeats(held.flatMap(({ value }) => heldText(value) ?? [])),
    candidates: [] as TaskRow[],
    isBusy: false,
    hasLostLinks: false,
  });
  const repeats = repeatCounter(seen.counts);
  await scanTasks(ports, job, 'counting texts', (rows) => {
    for (const { value } of rows) {
      const { last, suspicion, counts } = value;
      const isCurrent = suspicion?.walk === walk.number || suspicion?.stage === 'wall';
      const isFresh = value.walk === walk.number && suspicion === undefined && !counts?.unchanged;
      const probe = isProbeSince(since, value) ? probeResult(value) : undefined;
      repeats.add({ last, replacement: isCurrent ? suspicion?.replacement : undefined, isFresh, probe });
      seen.isBusy ||= isOpen(value);
      seen.hasLostLinks ||= value.walk === walk.number && value.state !== 'done' && Boolean(last?.links);
    }
    const candidates = seen.candidates.concat(rows.filter((row) => canProbe(job, since, row)));
    seen.candidates = candidates.sort((a, b) => b.value.walk - a.value.walk).slice(0, PROBES);
  });

  // Another keeper has opened tasks since the census, and their evidence is not in yet.
  if (seen.isBusy) return;
  const { usual, changed, unanswered } = seen.counts.probes;
  const isQuick = held.every(({ value }) => value.addedAt !== undefined) && changed + unanswered === 0;
  // Probes are counted, since a keeper may have stopped when it had opened only some of them.
  const missing = (isQuick ? FIRST_PROBES_FOR_ADDED : PROBES) - usual - changed - unanswered;
  const toProbe = seen.candidates.slice(0, Math.max(0, missing));
  const wallSize = (task: Task): number | undefined => repeats.wallSize(heldText(task) as Replacement);
  const mayHideOthers = held.some(
    ({ value }) => (seen.hasLostLinks || standsForOthers(value)) && wallSize(value) === undefined,
  );
  if (mayHideOthers && toProbe.length > 0) {
    return requeue(ports, job, toProbe, (task) =>
      task.state === 'done' ? probing(task, walk.number, run.number) : undefined,
    );
  }
  await requeue(ports, job, held, (task) => {
    const pages = wallSize(task);
    if (pages !== undefined) return failedAsWall(ports, job, task, pages);
    return { ...reopened(task, walk.number), suspicion: { stage: 'cleared', walk: walk.number } };
  });
}
