// The process that reads one document. `read-document.ts` starts it, and limits its time.
import { buffer } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../base/errors.js';
import { OUT_OF_MEMORY, type ReaderJob, type ReaderReply } from './protocol.js';

/** More than a record may hold, so it need not be sent to the worker. */
const MAX_TEXT_CHARS = 15 * 2 ** 20;

/** It runs in a thread, since a parser may never yield. It also ends a reader whose worker was killed. */
const WATCHDOG = `
  const { memoryMb, parent } = require('node:worker_threads').workerData;
  setInterval(() => {
    const isSwollen = process.memoryUsage.rss() > memoryMb * 2 ** 20;
    if (isSwollen) require('node:fs').writeSync(2, ${JSON.stringify(OUT_OF_MEMORY)});
    if (isSwollen || process.ppid !== parent) process.kill(process.pid, 'SIGKILL');
  }, 5);`;

async function read({ kind, url }: ReaderJob): Promise<ReaderReply> {
  const body = await buffer(process.stdin);
  try {
    const text =
      kind === 'pdf'
        ? await (await import('./pdf.js')).pdfText(body)
        : await (await import('./docx.js')).docxText(body, url);
    return text.markdown.length > MAX_TEXT_CHARS ? { error: 'its text is over the limit of 15 MB' } : { text };
  } catch (error) {
    return { error: messageOf(error).slice(0, 300).replace(/\.$/, '') };
  }
}

const job: ReaderJob = JSON.parse(process.argv[2] as string);
const watchdog = new Worker(WATCHDOG, { eval: true, workerData: job });
await new Promise((resolve) => watchdog.once('online', resolve));
process.send?.(await read(job), () => process.exit());
