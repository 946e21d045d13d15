// Judges the pages that fetchers held back as possible walls, such as a block page, once the walk has nothing else to
// read. A page fails as a wall if enough others now show the same text. The rest are read again and kept. A wall on a
// start page hides the pages behind it, so before a page with links is cleared, a few pages that the walk did not reach
// are probed for the same text.

import { type Doubt, maskDoubt } from '../../base/doubts/doubt.js';
import { LEAST_REPEATS, noRepeats, repeatCounter } from '../../sources/repeated-text.js';
import type { Replacement } from '../../sources/source.js';
import { wallFailure } from '../../sources/wall-failure.js';
import type { Job } from '../context/job.js';
import type { RunPorts } from '../context/ports.js';
import {
  afterFailure,
  type DoneTask,
  heldText,
  isOpen,
  isProbe,
  reopened,
  showable,
  type Task,
} from '../state/task.js';
import type { TaskRow } from '../state/task-table.js';
import { requeue } from './seed-run.js';
import { scanTasks, type Turn } from './turn.js';

const PROBES = 2 * LEAST_REPEATS;

const isProbeOf = ({ walk }: Job, task: Task): boolean => isProbe(task) && task.suspicion?.walk === walk.number;

function canProbe({ runtime: { source }, walk }: Job, { sk, value }: TaskRow): boolean {
  if (value.walk >= walk.number || value.state !== 'done' || value.last?.text === undefined) return false;
  return source.responses?.follows?.({ ...value, identity: sk }, value.url) ?? true;
}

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
  const { walk, checkpoint } = job;
  const seen = checkpoint.state('repeated texts', {
    counts: noRepeats(held.flatMap(({ value }) => heldText(value) ?? [])),
    unreached: [] as TaskRow[],
    probes: 0,
    isBusy: false,
  });
  const repeats = repeatCounter(seen.counts);
  await scanTasks(ports, job, 'counting texts', (rows) => {
    for (const { value } of rows) {
      const { last, suspicion, counts } = value;
      const isCurrent = suspicion?.walk === walk.number || suspicion?.stage === 'wall';
      const isFresh = value.walk === walk.number && suspicion === undefined && !counts?.unchanged;
      // A probe is `failed` if its claims were lost too often.
      const isUnanswered =
        isCurrent && suspicion?.stage === 'probe' && (suspicion.unanswered === true || value.state === 'failed');
      repeats.add({ last, replacement: isCurrent ? suspicion?.replacement : undefined, isFresh, isUnanswered });
      if (isProbeOf(job, value)) seen.probes++;
      seen.isBusy ||= isOpen(value);
    }
    const candidates = seen.unreached.concat(rows.filter((row) => canProbe(job, row) && !isProbeOf(job, row.value)));
    seen.unreached = candidates.sort((a, b) => b.value.walk - a.value.walk).slice(0, PROBES);
  });

  // Another keeper has opened tasks since the census, and their evidence is not in yet.
  if (seen.isBusy) return;
  // Probes are counted, since a keeper may have stopped when it had opened only some of them.
  const toProbe = seen.unreached.slice(0, Math.max(0, PROBES - seen.probes));
  const wallSize = (task: Task): number | undefined => repeats.wallSize(heldText(task) as Replacement);
  const mayHideOthers = held.some(({ value }) => value.last?.links && wallSize(value) === undefined);
  if (mayHideOthers && toProbe.length > 0) {
    return requeue(ports, job, toProbe, (task) => ({
      ...reopened(task, task.walk),
      suspicion: { stage: 'probe', walk: walk.number },
    }));
  }
  await requeue(ports, job, held, (task) => {
    const pages = wallSize(task);
    if (pages !== undefined) return failedAsWall(ports, job, task, pages);
    return { ...reopened(task, walk.number), suspicion: { stage: 'cleared', walk: walk.number } };
  });
}
