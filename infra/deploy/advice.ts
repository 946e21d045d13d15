import { messageOf, WeirError } from '../../shared/base/errors.js';

/** Adds what to do to the error of a failed deploy. CloudFormation's reason may be only in the `notes` that came before. */
export function withAdvice(error: unknown, notes: readonly string[]): unknown {
  if (![messageOf(error), ...notes].some((text) => /Lake Formation permission/i.test(text))) return error;
  return new WeirError(
    `${messageOf(error)}\nLake Formation does not let the CDK's cfn-exec role create the Glue database or its tables. ` +
      'Have its administrator make that role a database creator, or set aws.glue to false and do without Athena.',
    { cause: error },
  );
}
