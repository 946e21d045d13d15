import { join } from 'node:path';
import { describe } from 'vitest';
import { useEmulators } from '../../support/emulators.js';
import { awsStore, embeddedStore, scratchFolder } from '../../support/stores.js';
import { storeContract } from './contract/store.js';

describe('SQLite and files', () => {
  storeContract(async () => embeddedStore(join(scratchFolder(), 'store')));
});

describe('the AWS SDK on dynalite and fauxqs', () => {
  useEmulators();
  storeContract(() => awsStore());
});
