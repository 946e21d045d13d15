import { Logger, LogLevelThreshold } from '@aws-lambda-powertools/logger';
import type { Context } from 'aws-lambda';
import { WeirError } from '../shared/base/errors.js';
import type { Log, LogLevel } from '../shared/base/log.js';
import { type AwsLocation, ENVIRONMENT } from '../shared/store/backends/aws/layout.js';
import { type AwsStore, openAws } from '../shared/store/backends/aws/open.js';
import type { Count } from '../shared/store/meter/meter.js';

export function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new WeirError(`The function lacks its environment variable ${name}. Deploy the stack again.`);
  return value;
}

export function ownLocation(): AwsLocation {
  return {
    table: required(ENVIRONMENT.table),
    bucket: required(ENVIRONMENT.bucket),
    prefix: process.env[ENVIRONMENT.prefix],
    queueUrl: required(ENVIRONMENT.queueUrl),
    deadLetterUrl: required(ENVIRONMENT.deadLetterUrl),
    eventBus: process.env[ENVIRONMENT.eventBus],
    stack: process.env[ENVIRONMENT.stack],
  };
}

export const openOwnStore = (): AwsStore => openAws(ownLocation(), { isStack: true });

const logger = new Logger({ serviceName: 'weir' });

export const log: Log = (level, message, fields = {}) => logger[level](message, fields);

/** Adds only two fields to each line, since logs are billed by the byte. The version identifies a canary's lines. */
export function logUnder({ awsRequestId, functionVersion }: Context): void {
  logger.appendKeys({ requestId: awsRequestId, version: functionVersion });
}

/** The logger's own fields, those of `logUnder`, and the 26 bytes that CloudWatch adds to a line. */
const LOG_ENVELOPE_BYTES = 185;

export function meteredLog(count: Count): Log {
  return (level, message, fields) => {
    if (LogLevelThreshold[level.toUpperCase() as Uppercase<LogLevel>] >= logger.level)
      count('logBytes', LOG_ENVELOPE_BYTES + Buffer.byteLength(JSON.stringify({ message, ...fields })));
    log(level, message, fields);
  };
}
