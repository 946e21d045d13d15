// The fetcher's answer to `weir doctor --aws`.
import type { Context } from 'aws-lambda';
import type { DoctorEvent } from '../shared/app/doctor/doctor.js';
import { diagnoseFetcher, type Fetcher } from '../shared/app/doctor/fetcher.js';
import type { Diagnosis } from '../shared/app/doctor/probe.js';
import { formatRef } from '../shared/base/secrets/references.js';
import { resolveConfig } from '../shared/config/config.js';
import { draftConfig } from '../shared/config/draft.js';
import { ENVIRONMENT } from '../shared/store/backends/aws/layout.js';
import { openAws } from '../shared/store/backends/aws/open.js';
import { awsSecrets } from '../shared/store/backends/aws/secrets.js';
import { ownLocation } from './environment.js';

const file = 'the deployed config';

/** It does without the warm engine, which may hold secrets that can no longer be read, or may be unable to start. */
async function diagnose(raw: unknown, destinations: Fetcher['destinations']): Promise<Diagnosis[]> {
  const location = ownLocation();
  const store = openAws(location);
  const lookup = awsSecrets({ envPrefix: process.env[ENVIRONMENT.envPrefix] });
  const refs = new Map(draftConfig(raw, file).uses.map(({ ref }) => [formatRef(ref), ref]));
  const client = process.env[ENVIRONMENT.renderer] ? await import('./render-client.js') : undefined;
  try {
    return await diagnoseFetcher({
      store,
      location,
      secrets: [...refs.values()],
      lookup,
      destinations,
      renderers: client?.rendererProbes,
      resolveConfig: () => resolveConfig(raw, { file, lookup }),
    });
  } finally {
    store.close();
  }
}

/** Answers the doctor's event, which only a direct invocation can carry, and passes any other to `handler`. */
export function withDoctor<Event extends object, Result>(
  rawConfig: unknown,
  handler: (event: Event, context: Context) => Promise<Result>,
  destinations?: Fetcher['destinations'],
): (event: Event | DoctorEvent, context: Context) => Promise<Result | Diagnosis[]> {
  return (event, context) => ('doctor' in event ? diagnose(rawConfig, destinations) : handler(event, context));
}
