// A rule puts `Run Requested` and `URLs Added` on the work queue as they are, so they wait and come again as any
// message does. Anyone who may write to the bus can send one.

import * as z from 'zod';
import { UsageError } from '../../../base/errors.js';
import { noSuchSource } from '../../../config/source-names.js';
import { stackName } from '../../../config/stack-name.js';
import type { SourceConfig } from '../../../sources/registry.js';
import { featuresOf } from '../../../sources/registry.js';
import { EVENT_SOURCE, RECEIVED } from '../../../store/ports/events.js';
import type { Store } from '../../../store/ports/store.js';
import type { RunPorts } from '../../context/ports.js';
import { addUrls } from '../../frontier/inbox.js';
import { requestRun } from '../../runs/run-requests.js';
import { walkRequest } from '../../runs/walk-request.js';
import { SCHEMAS } from './schemas.js';
import type { RunRequested, UrlsAdded } from './types.js';

const MOST_PROBLEMS = 5;

const envelope = z.object({
  id: z.string().regex(/^[\w-]{1,100}$/),
  source: z.literal(EVENT_SOURCE),
  'detail-type': z.enum(RECEIVED),
  detail: z.unknown().optional(),
});

type Envelope = z.output<typeof envelope>;

export function parseEvent(body: string): Envelope | undefined {
  try {
    return envelope.parse(JSON.parse(body));
  } catch {
    // The body is not an event for Weir. The caller logs that it drops the message.
    return undefined;
  }
}

/** `name` is what an error calls the whole value. */
export function checked<T>(schema: z.ZodType<T>, detail: unknown, name = 'detail'): T {
  const { data, error } = schema.safeParse(detail);
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) => `${[name, ...path].join('.')}: ${message}`);
  throw new UsageError(problems.slice(0, MOST_PROBLEMS).join('; '));
}

function sourceOf({ config }: Pick<RunPorts, 'config'>, { stack, source }: RunRequested | UrlsAdded): SourceConfig {
  const own = stackName(config);
  if (stack !== own) throw new UsageError(`It is for the stack ${stack}, and this is ${own}.`);
  const found = Object.values(config.sources).find(({ name }) => name === source);
  if (found) return found;
  throw noSuchSource(source, Object.keys(config.sources));
}

type Target = Pick<SourceConfig, 'name' | 'type'>;
type Asked<Detail> = Omit<Detail, 'stack' | 'source'>;

export function startRun(store: Store, source: Target, detail: Asked<RunRequested>): ReturnType<typeof requestRun> {
  return requestRun(store, source.name, walkRequest(source, detail));
}

export async function takeUrls(store: Store, { name, type }: Target, detail: Asked<UrlsAdded>): Promise<void> {
  if (!featuresOf(type).takesUrls) throw new UsageError(`Only a site takes URLs, and the type of ${name} is ${type}.`);
  await addUrls(store, name, detail.urls, { priority: detail.priority, named: false, id: detail.id });
}

/** An event that can never be carried out as it stands goes to the dead-letter queue. Any other fault is thrown. */
export async function receiveEvent(ports: RunPorts, event: Envelope, body: string): Promise<void> {
  const { 'detail-type': type, detail } = event;
  const id = `event-${event.id}`;
  try {
    const asked = { id, ...checked<RunRequested | UrlsAdded>(SCHEMAS[type], detail) };
    const source = sourceOf(ports, asked);
    await ('urls' in asked ? takeUrls(ports, source, asked) : startRun(ports, source, asked));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    ports.log('error', 'an event was refused', { event: event.id, type, error: error.message.slice(0, 1_000) });
    await ports.deadLetters.send([{ body }]);
  }
}
