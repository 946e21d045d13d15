import type { MemoryBudget } from '../context/memory-budget.js';
import type { RunPorts, WorkerCaches } from '../context/ports.js';
import type { WorkerWatch } from '../state/vitals/worker-watch.js';
import type { Network } from './network.js';
import type { RecentPages } from './page-cache-store.js';

/** For fetching a batch of tasks, and storing what they give. */
export interface FetchPorts extends RunPorts, Pick<WorkerCaches, 'host'> {
  network: Network;
  memory: MemoryBudget;
  recentPages: RecentPages;
  watch: WorkerWatch;
}
