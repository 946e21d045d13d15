import { Failure } from '../../base/failures.js';
import type { TaskSpec } from '../source.js';

export function dataOf<Data>({ data }: TaskSpec<Data>): Data {
  if (data === undefined) throw new Failure('fatal', 'The task was made by a source of another type. Cancel the run.');
  return data;
}
