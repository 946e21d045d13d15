import type { Workspace } from '../workspace/workspace.js';
import type { Diagnosis } from './probe.js';

/** The event that asks the fetcher to run its checks. */
export interface DoctorEvent {
  doctor: true;
}

/** Has the deployed fetcher run the checks of `fetcher.ts`, so that they are made with its role and from its network. */
async function askFetcher(workspace: Workspace): Promise<Diagnosis[]> {
  const { outline } = await workspace.project();
  const { invokeFunction } = await import('../../store/backends/aws/invoke.js');
  const { account, fetcher } = await (await import('../workspace/deployed-stack.js')).locateFetcher(outline);
  const reply = await invokeFunction(account, fetcher, { doctor: true } satisfies DoctorEvent);
  if ('answer' in reply) return reply.answer as Diagnosis[];
  const remedy = 'See the CloudWatch log group with FetcherLogs in its name.';
  return [{ check: 'fetcher', subject: fetcher, status: 'failed', message: reply.crash, remedy }];
}

/** Checks this machine or, for a deployed stack, its fetcher. */
export async function diagnose(workspace: Workspace): Promise<Diagnosis[]> {
  return workspace.aws ? askFetcher(workspace) : (await import('./machine.js')).diagnoseMachine(workspace);
}
