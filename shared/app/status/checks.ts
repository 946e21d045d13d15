// When a source is unhealthy, and what to do about it. docs/runbook.md has an entry for each check.

import { counted, formatDuration, formatShare, formatTime } from '../../base/display.js';
import { describeDoubt } from '../../base/doubts/doubt.js';
import { nextFires } from '../../config/schedule.js';
import { reportOf } from '../../engine/state/reasons.js';
import type { StopKind } from '../../engine/state/summary.js';
import { isRegular } from '../../engine/state/vitals/track.js';
import { describeEmptied, emptiedAdvice } from './emptied-text.js';
import type { Watched } from './facts.js';
import { type Facts, MOST } from './facts.js';
import { CHECKS, type Check, type Finding, type SourceStatus } from './report.js';
import { inForceSince } from './schedule-note.js';

const MINUTE_MS = 60_000;
/** EventBridge fires up to a minute late, and Lambda retries a failed event for three more. */
const SCHEDULE_GRACE_MS = 5 * MINUTE_MS;
/** On one machine, a live worker takes up what is due far sooner than this. */
const LEFT_MS = 10_000;
/** A stack loads within seconds of a commit, and within five minutes if a message was lost. */
const LOAD_LAG_MS = 15 * MINUTE_MS;
const ENOUGH_REQUESTS = 10;
/** The limits that apply if the config sets none. They are wide enough that a quiet weekend is not a fault. */
const USUAL = { lagRuns: 3, lagMs: 60 * MINUTE_MS, emptyRuns: 3, emptyMs: 3 * 24 * 60 * MINUTE_MS };

/** Reasons for a stop that the user asked for, by a command or a budget, and that are therefore no fault. */
const MEANT_STOPS: StopKind[] = ['cancelled', 'requests', 'time', 'usd'];

export interface Audience {
  isAws: boolean;
  /** A `weir` command with these words, as the reader would type it. */
  weir(...words: string[]): string;
}

interface Case extends Audience {
  source: Watched;
  facts: Facts;
  figures: Omit<SourceStatus, 'source' | 'at' | 'state' | 'healthy' | 'findings'>;
}

type Verdict = Omit<Finding, 'check'>;

const problem = (message: string, advice: string): Verdict => ({ level: 'problem', message, advice });
const notice = (message: string, advice: string): Verdict => ({ level: 'notice', message, advice });
const tasks = (count: number): string => `${count >= MOST.tasks ? 'At least ' : ''}${counted(count, 'task')}`;

/** A complete backfill or run of added URLs counts as whole, since a source may have no other runs. */
function hasNeverBeenWhole({ head, runs }: Facts): boolean {
  const isWhole = ({ status, kind }: Facts['runs'][number]): boolean => status === 'complete' && kind !== 'retry';
  if (runs.length === 0 || (head.track?.lastSuccess ?? head.lastFull) !== undefined || runs.some(isWhole)) return false;
  // Only a walk of the whole source leaves a `lastSuccess`. Any other is made whole by a retry that is complete.
  return runs.some(isRegular) || runs[0]?.status !== 'complete';
}

const JUDGES: Record<Check, (subject: Case) => Verdict | Verdict[] | undefined> = {
  'stalled-run'({ source: { name, health }, facts: { now, head, motion }, figures: { run }, isAws, weir }) {
    if (!run || head.paused || motion === 'waiting' || health.stalledAfter === false) return undefined;
    const stillMs = now - Date.parse(run.movedAt);
    const goOn = isAws ? "Look for errors in the fetcher's log" : `Go on with ${weir('wait', run.id, name)}`;
    const advice = `${goOn}, or end the run with ${weir('cancel', name)}.`;
    if (stillMs >= health.stalledAfter) return problem(`The run has not moved for ${formatDuration(stillMs)}.`, advice);
    const isLeft = !isAws && motion === 'none' && stillMs > LEFT_MS;
    return isLeft ? notice('No process is working on the open run.', advice) : undefined;
  },

  'missed-schedule'({ source, facts: { now, head, runs, scheduleNote }, isAws, weir }) {
    if (!source.schedule || head.paused) return undefined;
    const starts = [head.open, head.next].map((run) => (run && isRegular(run.request) ? run.startedAt : undefined));
    const refused = runs.find(({ status }) => status === 'refused');
    const signs = [...starts, head.track?.lastStart, head.skipped?.at, refused && Date.parse(refused.start)];
    const known = [...signs, inForceSince(scheduleNote, source)].filter((at) => at !== undefined);
    const [due] = known.length > 0 ? nextFires(source.schedule, source.timeZone, Math.max(...known), 1) : [];
    if (due === undefined || now < due + SCHEDULE_GRACE_MS) return undefined;
    const cause = isAws ? "Look for errors in the scheduler's log" : `Schedules fire only while ${weir('serve')} runs`;
    return problem(
      `The run of ${formatTime(due)} never started.`,
      `${cause}. Catch up with ${weir('run', source.name)}.`,
    );
  },

  'failed-tasks'({ source: { name }, facts: { failed, waiting }, weir }) {
    const advice = `See why with ${weir('failed', name)}, and try again with ${weir('retry', name)}.`;
    if (failed > 0) return problem(`${tasks(failed)} failed, so the data is not whole.`, advice);
    return waiting > 0 ? notice(`${tasks(waiting)} will be tried again later.`, advice) : undefined;
  },

  'incomplete-run'({ source: { name }, facts, weir }) {
    const { head, runs } = facts;
    if (head.recovering) return problem('A recovery was cut short.', `Finish it with ${weir('recover', name)}.`);
    if (head.resetting) return problem('A reset was cut short.', `Finish it with ${weir('reset', name)}.`);
    // A later retry, add or backfill that went well clears the problem only if it completed the unfinished walk.
    const latest = runs.find(
      (run) =>
        isRegular(run) ||
        run.id === head.track?.lastSuccess?.id ||
        (run.mode !== 'backfill' && run.kind !== 'backfill' && run.stoppedBy !== undefined),
    );
    // The head of a store from 0.1.0 has no doubts, but its summaries do.
    const doubts = head.doubts?.map((doubt) => reportOf(doubt, { source: name, weir })) ?? latest?.doubts ?? [];
    const inDoubt = doubts.map(({ kind, message, remedy }) => ({ doubt: kind, ...problem(message, remedy) }));
    // A waiting task or a spent budget is no fault in itself, but it is one if the data has never been whole.
    const isUnexplained = inDoubt.length === 0 && facts.failed === 0 && hasNeverBeenWhole(facts);
    const neverWhole = problem(
      'No run has been complete yet, so the data is not whole.',
      `Go on with ${weir('run', name)}.`,
    );
    if (!latest?.stoppedBy) return isUnexplained ? neverWhole : inDoubt;
    const { why, message: reason } = latest.stoppedBy;
    const message =
      why === 'cancelled' ? 'The last run was cancelled.' : `The last run was ${latest.status}: ${reason}`;
    const isMeant = MEANT_STOPS.includes(why);
    if (isMeant && isUnexplained) return { ...neverWhole, message: `${message} ${neverWhole.message}` };
    const stopped = isMeant
      ? notice(message, `Go on with ${weir('run', name)}.`)
      : problem(message, `Mend the cause, and then ${weir('run', name)}.`);
    return [...inDoubt, stopped];
  },

  shrunk({ source: { name, health }, facts: { head }, weir }) {
    if (!health.shrunk || head.size?.shrunkTo === undefined) return undefined;
    const facts = { found: head.size.shrunkTo, usual: head.size.keys };
    const { message, remedy } = describeDoubt({ kind: 'shrunk', facts }, { source: name, weir });
    return problem(message, remedy);
  },

  'cut-off'({ facts: { head } }) {
    if (!head.beyondLimits) return undefined;
    return problem(
      `A built-in limit on traps left ${counted(head.beyondLimits, 'link')} out of the last walk, so it deleted no key.`,
      'Leave endless links out with `follow.exclude` or `follow.ignoreParams`, or set `follow.maxDepth`.',
    );
  },

  'emptied-fields': ({ source, figures: { emptiedFields }, weir }) =>
    emptiedFields.length > 0 ? problem(describeEmptied(emptiedFields), emptiedAdvice(source.name, weir)) : undefined,

  'error-rate'({ source: { name, health }, facts: { runs }, figures: { run, errorShare }, weir }) {
    const last = runs.find(({ requests }) => requests > 0);
    const requests = run?.requests || (last?.requests ?? 0);
    if (
      health.maxErrors === false ||
      requests < ENOUGH_REQUESTS ||
      errorShare === null ||
      errorShare <= health.maxErrors
    )
      return undefined;
    const advice = `See the errors with ${weir('failed', name)}. If the host is struggling, lower \`rate\` or ${weir('pause', name)}.`;
    if (run?.requests) return problem(`${formatShare(errorShare)} of requests are going wrong.`, advice);
    const verdict = last?.status === 'complete' ? notice : problem;
    return verdict(`${formatShare(errorShare)} of the last run's requests went wrong.`, advice);
  },

  'stuck-workers'({ facts: { stuck } }) {
    const error = stuck.find((worker) => worker.error)?.error;
    if (stuck.length === 0) return undefined;
    return problem(
      `${counted(stuck.length, 'worker')} had no success for five minutes${error ? `: ${error}` : '.'}`,
      'If others succeed, check its network, proxies and hooks. Stopping a worker loses nothing.',
    );
  },

  lag({ source: { name, schedule, timeZone, health }, facts: { now, head }, figures: { cursorLagMs }, weir }) {
    const { maxLag } = health;
    const since = head.track?.lastSuccess?.end ?? head.track?.firstStart;
    if (maxLag === false || since === undefined) return undefined;
    const thirdRun = schedule && nextFires(schedule, timeZone, since, USUAL.lagRuns).at(-1);
    const limit = maxLag ?? (thirdRun ? Math.max(thirdRun - since, USUAL.lagMs) : Number.POSITIVE_INFINITY);
    if (now - since > limit) {
      const advice = head.paused ? `It is paused: ${weir('resume', name)}.` : `See why with ${weir('runs', name)}.`;
      return problem(`No run has been complete for ${formatDuration(now - since)}.`, advice);
    }
    if (maxLag === undefined || cursorLagMs === null || cursorLagMs <= maxLag) return undefined;
    return problem(
      `The cursor is ${formatDuration(cursorLagMs)} behind.`,
      `Check that the source has newer records, and compare them with ${weir('cursor', 'show', name)}.`,
    );
  },

  backlog({ source: { name, backlog }, figures, weir }) {
    if (figures.backlog < backlog.warn) return undefined;
    return problem(
      `${counted(figures.backlog, 'task')} to fetch, which reaches backlog.warn.`,
      `If the crawl has met endless links, ${weir('cancel', name)} and narrow \`follow\`. Otherwise raise \`rate\` or the limit.`,
    );
  },

  'empty-runs'({ source: { name, health }, facts: { head, runs }, weir }) {
    const { empty } = head.track ?? {};
    if (!empty || health.emptyRuns === false || empty.runs < (health.emptyRuns ?? USUAL.emptyRuns)) return undefined;
    if (health.emptyRuns === undefined && Date.parse(runs[0]?.end ?? '') - empty.since < USUAL.emptyMs)
      return undefined;
    return problem(
      `${counted(empty.runs, 'run')} in a row brought no new row.`,
      `Check with ${weir('preview', name)}. If the source is just quiet, set \`health.emptyRuns\`.`,
    );
  },

  'unsent-events'({ facts: { busRefusal }, weir }) {
    if (busRefusal === undefined) return undefined;
    return problem(
      `Events wait in the outbox, since the bus refused them: ${busRefusal}`,
      `Check \`aws.eventBus\` with ${weir('doctor')}. The events are tried again every five minutes.`,
    );
  },

  'destination-behind': ({ figures: { destinations }, weir }) =>
    destinations.flatMap(({ destination, state, rowsBehind, lagMs, expiredRows, error }): Verdict[] => {
      const lacks = rowsBehind > 0 ? counted(rowsBehind, 'row') : 'an erasure';
      const catchUp = `catch up with ${weir('load', destination)}`;
      if (state === 'refused')
        return [problem(`The load into ${destination} was refused: ${error}`, `Mend the cause, and ${catchUp}.`)];
      if (state === 'failed')
        return [
          problem(`The load into ${destination} failed: ${error}`, `Try it with ${weir('doctor')}, and ${catchUp}.`),
        ];
      if (lagMs >= LOAD_LAG_MS)
        return [
          problem(
            `${destination} lacks ${lacks}, and is ${formatDuration(lagMs)} behind.`,
            `No row is lost, so ${catchUp}.`,
          ),
        ];
      if (expiredRows === 0) return [];
      const lost = `Retention dropped ${counted(expiredRows, 'row')} that ${destination} never got.`;
      return [notice(lost, "Keep rows for longer than a destination may be down, with the source's `retention`.")];
    }),

  // It is only a notice, since the data is whole all the same.
  'unsent-notifications'({ facts: { undelivered }, weir }) {
    if (!undelivered) return undefined;
    return notice(
      `${counted(undelivered.count, 'notification')} not delivered yet. ${undelivered.error}`,
      `Check \`notify\` with ${weir('doctor')}. What waits is sent once the webhook takes it.`,
    );
  },
};

/** Problems first. */
export function findingsOf(subject: Case): Finding[] {
  const findings = CHECKS.flatMap((check) =>
    [JUDGES[check](subject) ?? []].flat().map((verdict): Finding => ({ check, ...verdict })),
  );
  return findings.toSorted((a, b) => Number(a.level === 'notice') - Number(b.level === 'notice'));
}
