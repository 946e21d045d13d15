// Compares a source's health with what was last told, and queues a notification if it has changed.
//
// An open run hides problems for a while: it puts failed tasks back in the queue, and has no error rate yet. So a problem
// can be gained at any time, but counts as gone only when a run has ended or none is open.

import type { Notify } from '../../base/options/notify.js';
import { type Head, readHead } from '../../engine/state/head.js';
import { NOTHING_TOLD, type NotifyState, type QueuedChange } from '../../engine/state/notifications.js';
import { readRow, swapRow } from '../../store/change-row.js';
import { notifyKey } from '../../store/layout.js';
import type { Audience } from '../status/checks.js';
import { type Facts, readFacts, type Watched, type WatchedStore } from '../status/facts.js';
import type { Check, Finding } from '../status/report.js';
import { statusOf } from '../status/status.js';

/** A younger run is left to end, so that its problems are told together and with its summary. */
const YOUNG_RUN_MS = 60_000;
/** These are about the open run itself, so they come and go while it is open. */
const ABOUT_OPEN_RUN: readonly string[] = ['stalled-run', 'stuck-workers'] satisfies Check[];
/** The outbox shares one row, so past this size its oldest changes are dropped. */
const OUTBOX_BYTES = 200_000;
const MESSAGE_CHARACTERS = 2_000;
const MAX_TRIES = 3;

const isProblem = ({ level }: Finding): boolean => level === 'problem';
/** A message holds counts and ages, which change while the problem stays the same. */
const nameOf = ({ check, doubt }: Finding): string => (doubt ? `${check} ${doubt}` : check);

/** Run numbers rise by one, and the open run has the lowest of those that have not ended. */
export const lastEndedRun = ({ open, runs }: Head): number => (open ? open.number - 1 : runs);

/** The facts as the last run left them, though the next has opened. */
function asLastRunLeft(facts: Facts): Facts {
  return { ...facts, progress: undefined, stuck: [], failed: Math.max(facts.failed, facts.runs[0]?.failures ?? 0) };
}

/** The findings to tell, and the problems that were told before and cannot be seen to have gone. */
function currentHealth(
  source: Watched,
  facts: Facts,
  { judgedRun, lastRun, problems }: NotifyState,
  audience: Audience,
): { findings: Finding[]; kept: string[] } {
  const { open } = facts.head;
  const { findings } = statusOf(source, facts, audience);
  if (!open) return { findings, kept: [] };
  if (Math.min(lastRun, lastEndedRun(facts.head)) > judgedRun)
    return { findings: statusOf(source, asLastRunLeft(facts), audience).findings, kept: [] };
  const kept = problems.filter((name) => !ABOUT_OPEN_RUN.includes(name));
  const mayEndSoon = facts.now - open.startedAt < YOUNG_RUN_MS || open.number === lastRun;
  const isStuck = findings.some((finding) => isProblem(finding) && ABOUT_OPEN_RUN.includes(finding.check));
  return { findings: mayEndSoon && !isStuck ? [] : findings, kept };
}

function queued(changes: QueuedChange<Finding>[], change: QueuedChange<Finding>): QueuedChange<Finding>[] {
  const findings = change.findings.map((finding) => ({
    ...finding,
    message: finding.message.slice(0, MESSAGE_CHARACTERS),
    advice: finding.advice.slice(0, MESSAGE_CHARACTERS),
  }));
  const all = [...changes, { ...change, findings }];
  while (all.length > 1 && Buffer.byteLength(JSON.stringify(all)) > OUTBOX_BYTES) all.shift();
  return all;
}

/** Gives the row as it then stands. Any number of workers may call this at once. */
export async function judgeHealth(
  store: WatchedStore,
  source: Watched & { notify: Notify; destinations: readonly string[] },
  audience: Audience,
): Promise<NotifyState<Finding>> {
  const { name, notify } = source;
  const tellsHealth = notify.on.some((event) => event !== 'run');
  for (let tries = 1; ; tries++) {
    // The row is read before the facts, so that a verdict on old facts cannot replace a newer one.
    const row = await readRow<NotifyState<Finding>>(store, notifyKey(name));
    const old = row?.value ?? NOTHING_TOLD;
    const facts = await readFacts(store, source, source.destinations);
    const { head } = facts;
    if (head.resetting) return NOTHING_TOLD;

    const run = lastEndedRun(head);
    const { findings, kept } = tellsHealth ? currentHealth(source, facts, old, audience) : { findings: [], kept: [] };
    const problems = [...new Set([...kept, ...findings.filter(isProblem).map(nameOf)])].sort();
    const hasGained = problems.some((problem) => !old.problems.includes(problem));
    const hasRecovered = problems.length === 0 && old.problems.length > 0;
    const event = hasGained ? 'problem' : 'recovered';
    const isTold = (hasGained || hasRecovered) && notify.on.includes(event);
    const judgedRun = Math.min(old.lastRun, run);
    if (judgedRun === old.judgedRun && problems.join() === old.problems.join()) return old;

    const changes = isTold ? queued(old.changes, { id: store.random.token(), event, findings, run }) : old.changes;
    const state = { ...old, judgedRun, problems, changes };
    // The facts take several reads. If a run opened or closed between them, they describe no real moment.
    const now = await readHead(store, name);
    const isSteady = now.runs === head.runs && now.open?.number === head.open?.number;
    if (isSteady && (await swapRow(store, notifyKey(name), row, state))) return state;
    if (tries === MAX_TRIES) return old;
  }
}
