import type { DestinationConfig } from '../../config/destinations.js';
import { type LoadOptions, reasonOf } from '../../deliver/load/load.js';
import { driverOf } from '../../deliver/load/registry.js';
import type { Probe, Verdict } from './probe.js';

const PATIENCE_MS = 10_000;
const UNREACHABLE = /timeout|ETIMEDOUT|ENETUNREACH|EHOSTUNREACH|ECONNREFUSED|ENOTFOUND|EAI_AGAIN/;

export interface DestinationTrial extends Pick<LoadOptions, 'folder' | 'redactor'> {
  /** What to do about a database that cannot be reached from here. */
  ifUnreachable: string;
}

/** Connects to each destination, and checks that tables may be made there. It creates nothing. */
export function destinationProbes(destinations: readonly DestinationConfig[], trial: DestinationTrial): Probe[] {
  const { folder, redactor, ifUnreachable } = trial;
  async function examine(destination: DestinationConfig): Promise<Verdict | string> {
    try {
      const driver = await driverOf(destination);
      await driver.checkInstalled?.();
      if (await driver.isAbsent?.(destination, folder)) return 'The first load can create it.';
      const db = await driver.open(destination, { folder, patienceMs: PATIENCE_MS });
      return await db.examine().finally(() => db.close());
    } catch (error) {
      const message = redactor.text(reasonOf(error));
      return { status: 'failed', message, remedy: UNREACHABLE.test(message) ? ifUnreachable : undefined };
    }
  }
  return destinations.map((destination) => ({ subject: destination.name, run: () => examine(destination) }));
}
