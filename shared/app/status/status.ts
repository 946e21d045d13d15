// Turns the stored facts about a source into its status. Commands, the page and the alarms all use this.

import { parseTime } from '../../base/records/time.js';
import { nextFires } from '../../config/schedule.js';
import { openTasks } from '../../engine/state/progress.js';
import { emptiedOf, rounded } from '../../engine/state/vitals/fill-history.js';
import type { HostStatus } from '../../net/hosts/host-status.js';
import { type Audience, findingsOf } from './checks.js';
import type { Watched } from './facts.js';
import { type Facts, readFacts, type WatchedStore } from './facts.js';
import type { DestinationReport, HostReport, OpenRun, SourceStatus } from './report.js';

const iso = (at: number): string => new Date(at).toISOString();
const isoOrNull = (at: number | undefined): string | null => (at === undefined ? null : iso(at));
const roundedOrNull = (value: number | undefined): number | null => (value === undefined ? null : rounded(value));

function openRunOf({ head: { open }, progress }: Facts): OpenRun | null {
  if (!open || !progress) return null;
  const { requests, errors, done, failed, at = open.startedAt } = progress;
  const times = { start: iso(open.startedAt), movedAt: iso(at) };
  return {
    id: open.id,
    kind: open.request.kind,
    ...times,
    requests,
    errors,
    done,
    queued: openTasks(progress),
    failed,
  };
}

function cursorLagOf({ head: { cursor, cursorSetAt = 0 }, runs, now }: Facts, { timeZone }: Watched): number | null {
  // A run knows the zone and format of its cursor. One that was set by hand since is read as it stands.
  const left = runs.find(({ cursorTime, end }) => cursorTime && Date.parse(end) > cursorSetAt)?.cursorTime;
  const written = left ?? (cursor as { time?: unknown } | undefined)?.time;
  const time = typeof written === 'string' || typeof written === 'number' ? parseTime(written, timeZone) : undefined;
  return time === undefined ? null : Math.max(0, now - time);
}

function errorShareOf({ progress, runs }: Facts): number | null {
  const latest = progress?.requests ? progress.lately : runs.find(({ requests }) => requests > 0);
  return latest?.requests ? rounded(Math.min(1, latest.errors / latest.requests)) : null;
}

function hostsOf({ hosts }: Facts): HostReport[] {
  const trouble = (host: HostStatus): number => (host.heldUntil ? 2 : host.slowedBy ? 1 : 0) + (host.errorShare ?? 0);
  return hosts
    .toSorted((a, b) => trouble(b) - trouble(a) || (b.measuredAt ?? 0) - (a.measuredAt ?? 0))
    .map((host) => ({
      host: host.host,
      rate: roundedOrNull(host.rate),
      allowedRate: roundedOrNull(host.allowedRate),
      latencyMs: host.latencyMs ?? null,
      errorShare: roundedOrNull(host.errorShare),
      measuredAt: isoOrNull(host.measuredAt),
      heldUntil: isoOrNull(host.heldUntil),
      slowedBy: host.slowedBy ?? null,
    }));
}

function destinationsOf({ loads, now }: Facts): DestinationReport[] {
  return loads.map(({ destination, trouble, behindSince, commit, rowsBehind, loadedAt, expired }) => ({
    destination,
    state: trouble?.status ?? (behindSince === undefined ? 'current' : 'behind'),
    commit,
    rowsBehind,
    lagMs: Math.max(0, now - (behindSince ?? now)),
    loadedAt: isoOrNull(loadedAt),
    expiredRows: expired,
    error: trouble?.error ?? null,
  }));
}

export function statusOf(source: Watched, facts: Facts, audience: Audience): SourceStatus {
  const { now, head, runs } = facts;
  const { lastSuccess, empty } = head.track ?? {};
  const run = openRunOf(facts);
  const figures = {
    run,
    backlog: (run?.queued ?? head.walk?.unfinished?.open ?? 0) + facts.added,
    waitingTasks: facts.waiting,
    failedTasks: facts.failed,
    unsealedRows: facts.staged,
    rows: facts.rows,
    lastSuccess: lastSuccess ? { id: lastSuccess.id, end: iso(lastSuccess.end) } : null,
    nextRun: isoOrNull(source.schedule && nextFires(source.schedule, source.timeZone, now, 1)[0]),
    skippedRuns: head.skipped?.count ?? 0,
    cursorLagMs: cursorLagOf(facts, source),
    errorShare: errorShareOf(facts),
    recentRuns: runs.map(({ id, kind, status, end, requests, errors, rows }) => ({
      id,
      kind,
      status,
      end,
      requests,
      errors,
      rows,
    })),
    emptyRuns: empty?.runs ?? 0,
    emptiedFields: emptiedOf(facts.fill),
    hosts: hostsOf(facts),
    destinations: destinationsOf(facts),
    stuckWorkers: facts.stuck.map(({ worker, since, error }) => ({ worker, since: iso(since), error: error ?? null })),
  };
  const findings = findingsOf({ source, facts, figures, ...audience });
  return {
    source: source.name,
    at: iso(now),
    state: head.paused ? 'paused' : run ? 'running' : runs.length > 0 ? 'idle' : 'new',
    healthy: findings.every(({ level }) => level === 'notice'),
    findings,
    ...figures,
  };
}

export async function readStatus(
  store: WatchedStore,
  source: Watched,
  audience: Audience,
  destinations: readonly string[] = [],
): Promise<SourceStatus> {
  return statusOf(source, await readFacts(store, source, destinations), audience);
}
