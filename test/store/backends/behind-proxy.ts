import type { Connection } from '../../../shared/store/backends/aws/calls.js';
import type { Endpoints } from '../../support/emulators.js';
import { faultProxy } from '../../support/fault-proxy.js';
import { awsStore } from '../../support/stores.js';

/** A fresh, stamped store whose calls pass through a fault proxy that has recorded nothing yet. */
export async function behindProxy(endpoints: Endpoints, connection: Connection = {}) {
  const proxy = await faultProxy(endpoints);
  const store = await awsStore({ endpoint: proxy.url, ...connection });
  await store.table.write([]);
  proxy.calls.length = 0;
  return { ...store, proxy };
}
