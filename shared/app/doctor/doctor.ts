import { WeirError } from '../../base/errors.js';
import type { Workspace } from '../workspace/workspace.js';
import type { Diagnosis } from './probe.js';

/** The event that asks the fetcher to run its checks. */
export interface DoctorEvent {
  doctor: true;
}

/** Has the deployed fetcher run the checks of `fetcher.ts`, so that they are made with its role and from its network. */
async function askFetcher(workspace: Workspace): Promise<Diagnosis[]> {
  const { outline } = await workspace.project();
  const { findAccount } = await import('../../store/backends/aws/account.js');
  const { invokeFunction } = await import('../../store/backends/aws/invoke.js');
  const { locateDeployed } = await import('../workspace/deployed-stack.js');
  const account = await findAccount(outline.aws);
  const { fetcher } = await locateDeployed(account, outline);
  if (!fetcher) throw new WeirError('The stack is from a release of Weir that has no doctor. Deploy it again in full.');
  const reply = await invokeFunction(account, fetcher, { doctor: true } satisfies DoctorEvent);
  if ('answer' in reply) return reply.answer as Diagnosis[];
  const remedy = 'See the CloudWatch log group with FetcherLogs in its name.';
  return [{ check: 'fetcher', subject: fetcher, status: 'failed', message: reply.crash, remedy }];
}

/** Checks this machine or, for a deployed stack, its fetcher. */
export async function diagnose(workspace: Workspace): Promise<Diagnosis[]> {
  return workspace.aws ? askFetcher(workspace) : (await import('./machine.js')).diagnoseMachine(workspace);
}
