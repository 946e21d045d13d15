import { Logger } from '@aws-lambda-powertools/logger';
import type { Context } from 'aws-lambda';
import { ENVIRONMENT } from '../shared/backends/aws/layout.js';
import { type AwsStore, openAws } from '../shared/backends/aws/open.js';
import { WeirError } from '../shared/errors.js';
import type { Log } from '../shared/ports/log.js';

function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new WeirError(`The function lacks its environment variable ${name}. Deploy the stack again.`);
  return value;
}

export function openOwnStore(): AwsStore {
  return openAws({
    table: required(ENVIRONMENT.table),
    bucket: required(ENVIRONMENT.bucket),
    prefix: process.env[ENVIRONMENT.prefix],
    queueUrl: required(ENVIRONMENT.queueUrl),
    deadLetterUrl: required(ENVIRONMENT.deadLetterUrl),
    eventBus: process.env[ENVIRONMENT.eventBus],
    stack: process.env[ENVIRONMENT.stack],
  });
}

const logger = new Logger({ serviceName: 'weir' });

export const log: Log = (level, message, fields = {}) => logger[level](message, fields);

/** Only the request's id, since logs are billed by the byte and the log group names the function. */
export function logUnder({ awsRequestId }: Context): void {
  logger.appendKeys({ requestId: awsRequestId });
}
