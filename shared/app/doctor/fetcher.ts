// The checks of `weir doctor --aws`, which run inside the fetcher. They make each kind of call that it makes, and leave
// no row, object, dead letter or event behind.
import { allOf, firstOf } from '../../base/collections.js';
import type { SecretLookup, SecretRef } from '../../base/secrets/references.js';
import type { Config } from '../../config/config.js';
import { sendMessages } from '../../engine/state/messages.js';
import type { AwsLocation } from '../../store/backends/aws/layout.js';
import { tryAbortingUpload, tryPublishing, trySending } from '../../store/backends/aws/trial-calls.js';
import { doctorFolder, doctorKey } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import { withOriginProbes } from './origins.js';
import { type Check, type Diagnosis, type Probe, runChecks } from './probe.js';
import { CallFailed, explainCall } from './remedies.js';
import { secretProbes } from './secrets.js';
import { webhookProbes } from './webhooks.js';

export interface Fetcher {
  store: Store;
  location: AwsLocation;
  secrets: readonly SecretRef[];
  lookup: SecretLookup;
  resolveConfig(): Promise<Config>;
  /** Given only in a stack that has destinations, since it brings the database's client into the bundle. */
  destinations?: ((config: Config) => Probe[]) | undefined;
  /** Given only in a stack that has a renderer function. */
  renderers?: ((config: Config) => Probe[]) | undefined;
}

/** Calls by the names that a user would look for in a policy. */
type Calls = Record<string, () => Promise<unknown>>;

/** Makes the calls in order, as far as the first that fails. */
async function callInTurn(calls: Calls): Promise<string> {
  for (const [action, call] of Object.entries(calls)) {
    await call().catch((cause: unknown) => {
      throw new CallFailed(action, { cause });
    });
  }
  return 'Every call is allowed.';
}

const calling = (subject: string, calls: Calls): Probe => ({ subject, run: () => callInTurn(calls) });

/** The rows do not exist, and the writes ask for a revision of them. So each write is allowed, and changes nothing. */
function table({ store, location }: Fetcher): Probe[] {
  const [key, other] = [doctorKey('a'), doctorKey('b')];
  const over = store.random.token();
  const put = { ...key, rev: store.random.token(), value: {} };
  return [
    calling(location.table, {
      'dynamodb:GetItem': () => store.table.read([key]),
      'dynamodb:BatchGetItem': () => store.table.read([key, other]),
      'dynamodb:Query': () => allOf(store.table.scan(key.pk)),
      'dynamodb:PutItem': () => store.table.write([{ put, over }]),
      'dynamodb:DeleteItem': () => store.table.write([{ delete: key, over }]),
      'dynamodb:BatchWriteItem': () => store.table.remove([key, other]),
    }),
  ];
}

function index({ store, location }: Fetcher): Probe[] {
  return [calling(location.table, { 'dynamodb:Query': () => allOf(store.table.list(doctorKey('a').pk)) })];
}

function bucket({ store: { blobs, random } }: Fetcher): Probe[] {
  const folder = doctorFolder(random.token());
  const [original, copy] = [`${folder}original`, `${folder}copy`];
  const removal = { 's3:DeleteObject': () => blobs.remove([original, copy]) };
  async function run(): Promise<string> {
    // Removing comes first, so that nothing is written which could not be removed again.
    await callInTurn({ ...removal, 's3:ListBucket': () => firstOf(blobs.list(folder), 1) });
    return callInTurn({
      's3:PutObject': () => blobs.put(original, Buffer.from('weir doctor\n'), { ifAbsent: true }),
      's3:GetObject': () => blobs.get(original),
      'CopyObject (s3:GetObject, s3:PutObject)': () => blobs.copy(original, copy),
      's3:AbortMultipartUpload': () => tryAbortingUpload(blobs.locate(copy)),
    }).finally(() => callInTurn(removal));
  }
  return [{ subject: blobs.locate(''), run }];
}

function queues({ store, location: { queueUrl, deadLetterUrl } }: Fetcher): Probe[] {
  return [
    // A real message, so that the queues' key is used too. It is the one that a schedule sends every five minutes.
    calling(queueUrl, { 'sqs:SendMessage': () => sendMessages(store.queue, [{ type: 'keep' }]) }),
    calling(deadLetterUrl, { 'sqs:SendMessage': () => trySending(deadLetterUrl) }),
  ];
}

function bus({ location: { eventBus } }: Fetcher): Probe[] {
  return eventBus ? [calling(eventBus, { 'events:PutEvents': () => tryPublishing(eventBus) })] : [];
}

/** In the order in which they are printed. A new check is one line here. */
const CHECKS: Record<string, Check<Fetcher>> = {
  table,
  index,
  bucket,
  queue: queues,
  bus,
  secret: ({ secrets, lookup }) => secretProbes(secrets, lookup, 'Run `weir deploy` with that variable set.'),
};

export async function diagnoseFetcher(fetcher: Fetcher): Promise<Diagnosis[]> {
  const own = await runChecks(CHECKS, fetcher, explainCall);
  // A request to a source needs its secrets, and the table for its host's rate.
  if (own.some(({ check, status }) => status === 'failed' && ['table', 'secret'].includes(check))) {
    return [
      ...own,
      { check: 'origin', subject: '', status: 'warning', message: 'Not tried until the above is mended.' },
    ];
  }
  const config = await fetcher.resolveConfig();
  const destination = (): Probe[] => fetcher.destinations?.(config) ?? [];
  const renderer = (): Probe[] => fetcher.renderers?.(config) ?? [];
  return [
    ...own,
    ...(await withOriginProbes(fetcher.store, config, (probes) =>
      runChecks(
        { destination, renderer, notify: () => webhookProbes(config, fetcher.store, true), origin: () => probes },
        {},
      ),
    )),
  ];
}
