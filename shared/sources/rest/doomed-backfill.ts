import { Failure } from '../../base/failures.js';

/** For a range that reaches where no full walk goes, in a source with `deletes`. */
export function doomedBackfill(cause: string): Failure {
  return new Failure(
    'fatal',
    `${cause}, so the next full run would delete the rows that this one brought. Widen the range in the config, or turn \`deletes\` off.`,
  );
}
