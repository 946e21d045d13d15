// What a stack is billed in a month with no run.

import type { Billed } from '../../store/meter/prices.js';
import { delivery, gbSeconds, MB_PER_VCPU } from '../../store/meter/units.js';
import { scaleUsage, sumUsage, type Usage } from '../../store/meter/usage.js';
import { CHECK_METRICS, WORK_METRICS } from '../status/metrics.js';
import { LATENCY_MS } from './plan.js';

export const MONTH_DAYS = 30;
const MONTH_SECONDS = MONTH_DAYS * 86_400;
const KEEPS = MONTH_SECONDS / 300;
/** With `maxConcurrency` set, Lambda keeps five pollers on an empty queue, and each of their requests lasts 20 s. */
const EMPTY_RECEIVES = (5 * MONTH_SECONDS) / 20;
const CPU_MS_PER_READ = 1;
const METRICS_LINE_BYTES = 1_000;

/** The read units of one five-minute keeper pass over a source that has run, and those that monitoring adds. */
export const KEEP_READS = { plain: 7.5, monitoring: 11 };

function reading(units: number, memoryMb: number): Partial<Usage> {
  const ms = units * (LATENCY_MS.table + CPU_MS_PER_READ * Math.max(1, MB_PER_VCPU / memoryMb));
  return { tableReads: units, lambdaGbSeconds: gbSeconds(ms, memoryMb) };
}

export interface IdleStack {
  sources: number;
  memoryMb: number;
}

export function idleMonth({ sources, memoryMb }: IdleStack, reads = KEEP_READS.plain): Partial<Billed> {
  const keep = sumUsage({ sqsRequests: 1 }, delivery(0), reading(sources * reads, memoryMb));
  return { ...sumUsage(scaleUsage(keep, KEEPS), { sqsRequests: EMPTY_RECEIVES }), schedules: KEEPS };
}

/** With both the alarms and the dashboard. */
export function monitoringMonth({ sources, memoryMb }: IdleStack, reads = KEEP_READS.monitoring): Partial<Billed> {
  const checks = Object.keys(CHECK_METRICS).length;
  return {
    ...scaleUsage({ ...reading(sources * reads, memoryMb), logBytes: METRICS_LINE_BYTES }, KEEPS),
    metrics: checks + Object.keys(WORK_METRICS).length,
    // One for each check, and one each for dead letters, unsent events and a stack that has gone silent.
    alarms: checks + 3,
    dashboards: 1,
  };
}
