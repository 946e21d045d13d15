/** The table's attributes, all strings but `expires`. An item is billed by its size, names included. */
export const ATTRIBUTES = {
  pk: 'pk',
  sk: 'sk',
  rev: 'r',
  /** The row's value, as JSON. */
  value: 'v',
  /** Partition key of the index. */
  list: 'l',
  /** Sort key of the index. */
  order: 'o',
  /** The table's time-to-live attribute, in epoch seconds. */
  expires: 'x',
} as const;

/** The one global index: sparse, and projecting keys only. */
export const INDEX_NAME = 'lists';

/** The functions' environment variables. */
export const ENVIRONMENT = {
  table: 'WEIR_TABLE',
  bucket: 'WEIR_BUCKET',
  /** Optional: the folder of the bucket that is the store's root. */
  prefix: 'WEIR_PREFIX',
  queueUrl: 'WEIR_QUEUE_URL',
  deadLetterUrl: 'WEIR_DEAD_LETTER_URL',
  /** Optional, and set together: where events go, and the name that they carry. */
  eventBus: 'WEIR_EVENT_BUS',
  stack: 'WEIR_STACK',
  /** Optional: `${env:X}` is the SSM parameter `<envPrefix>/X`. */
  envPrefix: 'WEIR_ENV_PREFIX',
  /** Set if a source renders: the renderer function, and the bucket of its messages. */
  renderer: 'WEIR_RENDERER',
  rendererBucket: 'WEIR_RENDERER_BUCKET',
} as const;

/** Where a deployed store is. */
export interface AwsLocation {
  table: string;
  bucket: string;
  /** With or without its closing slash; empty for the whole bucket. */
  prefix?: string | undefined;
  queueUrl: string;
  deadLetterUrl: string;
  /** With both, shards and runs are announced on that bus under that name. */
  eventBus?: string | undefined;
  stack?: string | undefined;
  region?: string | undefined;
  /** The name of the function that `weir doctor --aws` invokes. */
  fetcher?: string | undefined;
}
