import * as z from 'zod';
import { LOG_LEVELS } from '../base/log.js';
import { count, oneOrMore, textOf } from '../base/options/values.js';

function matching(pattern: RegExp, expected: string): z.ZodType<string, string> {
  return textOf(expected, (text) => (pattern.test(text) ? text : undefined));
}

export const DEFAULT_MEMORY_MB = 512;

/** The `aws` key of a config. */
export const awsOptions = z.strictObject({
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
  kmsKey: matching(/^arn:[\w-]+:kms:[\w-]+:\d{12}:key\/\S+$/, "a KMS key's ARN").optional(),
  vpc: z
    .strictObject({
      subnets: oneOrMore(matching(/^subnet-\w+$/, "a subnet's id")),
      securityGroups: oneOrMore(matching(/^sg-\w+$/, "a security group's id")),
    })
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
});

export type AwsOptions = z.output<typeof awsOptions>;
