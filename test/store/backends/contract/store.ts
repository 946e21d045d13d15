import type { Store } from '../../../../shared/store/ports/store.js';
import { blobsContract } from './blobs.js';
import { keysContract } from './keys.js';
import { queueContract } from './queue.js';
import { tableContract } from './table.js';

/** What the engine may expect of any back end. `open` gives an empty store. */
export function storeContract(open: () => Promise<Store>): void {
  tableContract(open);
  keysContract(open);
  queueContract(open);
  blobsContract(open);
}
