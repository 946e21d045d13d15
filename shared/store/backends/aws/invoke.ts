import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { messageOf, WeirError } from '../../../base/errors.js';
import { type Account, CLIENT_TIMEOUTS } from './account.js';
import { explainFault, nameOf } from './faults.js';

/** Just over the longest that Lambda lets a function run. */
const LONGEST_CALL_MS = 16 * 60_000;

/** Invokes a function's newest code, and gives its answer or the error that it ended with. */
export async function invokeFunction(
  account: Account,
  FunctionName: string,
  event: object,
): Promise<{ answer: unknown } | { crash: string }> {
  const lambda = new LambdaClient({
    region: account.region,
    credentials: account.credentials,
    requestHandler: { ...CLIENT_TIMEOUTS.requestHandler, requestTimeout: LONGEST_CALL_MS },
  });
  try {
    const reply = await lambda.send(new InvokeCommand({ FunctionName, Payload: JSON.stringify(event) }));
    const answer = JSON.parse(reply.Payload?.transformToString() || 'null');
    return reply.FunctionError ? { crash: answer?.errorMessage ?? reply.FunctionError } : { answer };
  } catch (error) {
    if (nameOf(error) !== 'AccessDeniedException') throw explainFault(error, `the function ${FunctionName}`);
    throw new WeirError(`You need lambda:InvokeFunction on ${FunctionName} (${messageOf(error)}).`, { cause: error });
  } finally {
    lambda.destroy();
  }
}
