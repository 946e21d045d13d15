// The sentences in a summary's `reasons`. They only render its other fields, and no code reads them back.

import { counted } from '../../base/display.js';
import { type CountedDoubt, describeDoubt } from '../../base/doubts/doubt.js';
import type { Reader } from '../../base/doubts/wording.js';
import type { DoubtReport } from './summary.js';

export function taskReasons({ failed, waiting }: { failed: number; waiting: number }): string[] {
  return [
    ...(failed > 0 ? [`${counted(failed, 'task')} failed.`] : []),
    ...(waiting > 0 ? [`${counted(waiting, 'task')} will be tried again later.`] : []),
  ];
}

export const budgetReason = (amount: string): string => `The budget of ${amount} is spent.`;

export function reportOf(doubt: CountedDoubt, reader: Reader): DoubtReport {
  const { message, remedy } = describeDoubt(doubt, reader);
  const others = doubt.times > 1 ? ` ${counted(doubt.times - 1, 'more task')} met the like.` : '';
  return { kind: doubt.kind, times: doubt.times, message: message + others, remedy };
}

export const doubtReason = ({ message, remedy }: DoubtReport): string => `${message} ${remedy}`;
