// The reasons that health tells from the rest. A summary keeps only their words, so old summaries must go on matching.

const tasks = (count: number): string => (count === 1 ? '1 task' : `${count} tasks`);

export function taskReasons({ failed, waiting }: { failed: number; waiting: number }): string[] {
  return [
    ...(failed > 0 ? [`${tasks(failed)} failed.`] : []),
    ...(waiting > 0 ? [`${tasks(waiting)} will be tried again later.`] : []),
  ];
}

export const isTaskReason = (reason: string): boolean =>
  /^\d+ tasks? (failed|will be tried again later)\.$/.test(reason);

const BUDGET = 'The budget of ';

export const budgetReason = (amount: string): string => `${BUDGET}${amount} is spent.`;

export const isBudgetReason = (reason: string): boolean => reason.startsWith(BUDGET);
