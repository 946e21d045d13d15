import { InvokeCommand, type InvokeCommandOutput, LambdaClient } from '@aws-sdk/client-lambda';
import { messageOf, WeirError } from '../../../base/errors.js';
import { type Account, CLIENT_TIMEOUTS } from './account.js';
import { clientConfig } from './calls.js';
import { explainFault, nameOf } from './faults.js';

/** Just over the longest that Lambda lets a function run. */
const LONGEST_CALL_MS = 16 * 60_000;

type Reply = { answer: unknown } | { crash: string };

function replyIn({ Payload, FunctionError }: InvokeCommandOutput): Reply {
  const answer = JSON.parse(Payload?.transformToString() || 'null');
  return FunctionError ? { crash: answer?.errorMessage ?? FunctionError } : { answer };
}

/** For one function to call another with an event that must not be handled twice, so the SDK does not try again. */
export function singleTryInvoker(FunctionName: string): (event: object, signal: AbortSignal) => Promise<Reply> {
  const config = clientConfig({});
  const requestHandler = { ...config.requestHandler, socketTimeout: LONGEST_CALL_MS, requestTimeout: LONGEST_CALL_MS };
  const lambda = new LambdaClient({ ...config, requestHandler, maxAttempts: 1 });
  return async (event, abortSignal) =>
    replyIn(await lambda.send(new InvokeCommand({ FunctionName, Payload: JSON.stringify(event) }), { abortSignal }));
}

/** Invokes a function's newest code, and gives its answer or the error that it ended with. */
export async function invokeFunction(account: Account, FunctionName: string, event: object): Promise<Reply> {
  const lambda = new LambdaClient({
    region: account.region,
    credentials: account.credentials,
    requestHandler: { ...CLIENT_TIMEOUTS.requestHandler, requestTimeout: LONGEST_CALL_MS },
  });
  try {
    return replyIn(await lambda.send(new InvokeCommand({ FunctionName, Payload: JSON.stringify(event) })));
  } catch (error) {
    if (nameOf(error) !== 'AccessDeniedException') throw explainFault(error, `the function ${FunctionName}`);
    throw new WeirError(`You need lambda:InvokeFunction on ${FunctionName} (${messageOf(error)}).`, { cause: error });
  } finally {
    lambda.destroy();
  }
}
