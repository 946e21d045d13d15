// The fetcher of a stack that has destinations. No other stack's bundle holds this file, or the database's client.

import type { Context, SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { destinationProbes } from '../shared/app/doctor/destinations.js';
import type { Probe } from '../shared/app/doctor/probe.js';
import type { LoadEvent } from '../shared/app/load/ask-fetcher.js';
import { WeirError } from '../shared/base/errors.js';
import type { Config } from '../shared/config/config.js';
import { isLoadedByStack } from '../shared/config/destinations.js';
import type { LoadResult } from '../shared/deliver/load/load.js';
import { handleWithLoads, loadInFetcher } from '../shared/deliver/load/on-stack.js';
import type { Engine } from '../shared/engine/worker/engine.js';
import { withDoctor } from './doctor.js';
import { logUnder } from './environment.js';
import { queueHandler } from './fetcher.js';
import { warmEngine } from './warm-engine.js';

/** `weir load --aws` asks again until all is loaded. A short turn keeps its connection to Lambda from being dropped as idle. */
const TURN_MS = 30_000;
/** For noting the outcome and answering. */
const ANSWER_MS = 15_000;

function answer(engine: Engine, { load }: LoadEvent, context: Context): Promise<LoadResult[]> {
  const { destination: name, sources, reload } = load;
  const destination = Object.values(engine.config.destinations).find((one) => one.name === name);
  if (!destination || !isLoadedByStack(destination) || sources.some((one) => !destination.sources.includes(one)))
    throw new WeirError(`The deployed config does not load ${sources.join(', ')} into ${name}.`);
  const cutOff = AbortSignal.timeout(Math.max(0, context.getRemainingTimeInMillis() - ANSWER_MS));
  const options = { sources, reload, cutOff, deadline: engine.clock.now() + TURN_MS };
  return loadInFetcher(engine, destination, options, { lambdaInvocations: 1 });
}

function probes({ destinations, destinationRedactor: redactor }: Config): Probe[] {
  const ifUnreachable =
    "For a private database, set aws.vpc, and let the database's security group admit the fetcher's. For a public one, " +
    "check that its firewall admits Lambda's addresses, which are fixed only behind a NAT gateway.";
  return destinationProbes(Object.values(destinations).filter(isLoadedByStack), {
    folder: '.',
    redactor,
    ifUnreachable,
  });
}

/** Takes the queue's messages, the doctor's event, and that of `weir load --aws`. Only a direct invocation can carry those. */
export function loadingHandler(
  rawConfig: unknown,
  hookDigests?: Record<string, string>,
): ReturnType<typeof withDoctor<SQSEvent | LoadEvent, SQSBatchResponse | LoadResult[]>> {
  const currentEngine = warmEngine({ raw: rawConfig, hookDigests });
  const takeMessages = queueHandler(currentEngine, handleWithLoads);
  async function handler(event: SQSEvent | LoadEvent, context: Context): Promise<SQSBatchResponse | LoadResult[]> {
    if (!('load' in event)) return takeMessages(event, context);
    logUnder(context);
    return answer(await currentEngine(), event, context);
  }
  return withDoctor(rawConfig, handler, probes);
}
