import * as z from 'zod';
import { LOG_LEVELS } from '../base/log.js';
import { count, oneOrMore, positiveDuration, textOf } from '../base/options/values.js';

function matching(pattern: RegExp, expected: string): z.ZodType<string, string> {
  return textOf(expected, (text) => (pattern.test(text) ? text : undefined));
}

const someOf = (item: z.ZodType<string, string>): z.ZodType<string[], string | string[]> =>
  oneOrMore(item).refine((items) => items.length > 0, 'list at least one');

export const DEFAULT_MEMORY_MB = 512;
/**
 * A new account may run ten functions at once. This leaves two for the scheduler and others, so nothing is throttled.
 */
export const DEFAULT_MAX_CONCURRENCY = 8;

const kmsKey = matching(/^arn:[\w-]+:kms:[\w-]+:\d{12}:key\/\S+$/, "a KMS key's ARN");

/** The longest that CloudWatch keeps logs, other than for ever. */
const MAX_LOG_RETENTION_MS = 3653 * 86_400_000;
/** A resource takes 50, and this leaves room for those of the user's own tools. */
const MAX_TAGS = 40;

/** Only the characters that every service of the stack takes in a tag. */
const tags = z
  .record(
    z.string(),
    z
      .union([z.string(), z.number(), z.boolean()])
      .transform(String)
      .pipe(matching(/^[\p{L}\p{N} _.:/=+@-]{1,256}$/u, 'up to 256 letters, digits, spaces and _.:/=+@-')),
  )
  .refine(
    (all) => Object.keys(all).every((name) => /^(?!aws:)[\p{L}\p{N} _.:/=+@-]{1,128}$/iu.test(name)),
    'expected names of up to 128 letters, digits, spaces and _.:/=+@- that do not start with aws:',
  )
  .refine((all) => Object.keys(all).length <= MAX_TAGS, `expected at most ${MAX_TAGS} tags`);

const awsKeys = z.strictObject({
  stage: matching(/^[a-z\d][a-z\d-]{0,19}$/i, 'up to 20 letters, digits and hyphens, such as prod').default('prod'),
  account: z
    .union([z.string(), z.number()])
    .transform(String)
    .pipe(matching(/^\d{12}$/, "an account's 12 digits, in quotes"))
    .optional(),
  region: matching(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, 'a region such as eu-west-1').optional(),
  bucket: matching(/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/, "a bucket's name, such as my-data").optional(),
  prefix: matching(/^[\w=.-]+(\/[\w=.-]+)*\/?$/, 'a folder such as raw/weir')
    .transform((folder) => folder.replace(/\/?$/, '/'))
    .default(''),
  kmsKey: kmsKey.optional(),
  /** The key that encrypts `bucket`. */
  bucketKmsKey: kmsKey.optional(),
  tags: tags.optional(),
  /** The qualifier with which the CDK was bootstrapped. */
  qualifier: matching(/^[\w-]{1,10}$/, 'up to 10 letters, digits, hyphens and underscores').optional(),
  vpc: z
    .strictObject({
      subnets: oneOrMore(matching(/^subnet-\w+$/, "a subnet's id")),
      securityGroups: oneOrMore(matching(/^sg-\w+$/, "a security group's id")),
    })
    .optional(),
  /** What the fetcher's role may do beyond Weir's own needs, such as call an API with `auth.type: sigv4`. */
  grants: z
    .array(
      z.strictObject({
        actions: someOf(matching(/^[a-z\d-]+:[\w*]+$/, 'an action such as execute-api:Invoke')),
        resources: someOf(matching(/^(arn:[\w*-]+(:[^:\s]*){3}:\S+|\*)$/, 'an ARN')),
      }),
    )
    .optional(),
  permissionsBoundary: z.string().min(1).optional(),
  maxConcurrency: count.refine((value) => value >= 2 && value <= 1000, 'expected a number from 2 to 1000').optional(),
  /** In MB. */
  memory: count.refine((value) => value >= 128 && value <= 10_240, 'expected a number from 128 to 10240').optional(),
  /** Variables that hold no secret, and that a .ts or .js config may read from `process.env`. */
  publicEnv: z.array(matching(/^[a-z_]\w*$/i, "a variable's name")).default([]),
  events: z.boolean().default(true),
  eventBus: matching(/^[\w.-]{1,256}$/, "an event bus's name").default('default'),
  glue: z.boolean().default(true),
  alarmTopic: matching(/^arn:[\w-]+:sns:\S+$/, "an SNS topic's ARN").optional(),
  monitoring: z
    .union([
      z.boolean().transform((on) => ({ alarms: on, dashboard: on })),
      z.strictObject({ alarms: z.boolean().default(true), dashboard: z.boolean().default(true) }),
    ])
    .prefault(true),
  logLevel: z.enum(LOG_LEVELS).optional(),
  logRetention: positiveDuration.refine((ms) => ms <= MAX_LOG_RETENTION_MS, 'expected at most 3653d').optional(),
});

/** The `aws` key of a config. */
export const awsOptions = awsKeys.refine(({ bucket, bucketKmsKey }) => bucket !== undefined || !bucketKmsKey, {
  path: ['bucketKmsKey'],
  message: "needs aws.bucket. To encrypt Weir's own bucket, set aws.kmsKey",
});

export type AwsOptions = z.output<typeof awsOptions>;
