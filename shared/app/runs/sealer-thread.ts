// The sealing thread: another worker on the same folder, which makes one commit for each message.
import { parentPort, workerData } from 'node:worker_threads';
import { type SealJob, sealOnce } from '../../output/sealer.js';
import { openEmbedded } from '../../store/backends/embedded/open.js';

const store = openEmbedded(workerData);
process.on('exit', () => store.close());

parentPort?.on('message', async (job: SealJob | null) => {
  if (job === null) parentPort?.close();
  else parentPort?.postMessage(await sealOnce(store, job));
});
