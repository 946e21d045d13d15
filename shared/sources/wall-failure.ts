import { type Doubt, describeDoubt, maskDoubt, plainReader } from '../base/doubts/doubt.js';
import { Failure } from '../base/failures.js';

/** The failure of a task that met a wall. It is retried by `retry.empty`. */
export function wallFailure(doubt: Doubt, source: string): Failure {
  const say = (said: Doubt): string => Object.values(describeDoubt(said, plainReader(source))).join(' ');
  return new Failure('empty', say(doubt), (mask) => say(maskDoubt(doubt, mask)), doubt);
}
