// Reads a PDF or DOCX in a process of its own. Half a megabyte of either can swell to gigabytes or loop for hours, and a
// thread could not be held to a limit, since a heap limit does not count buffers.
import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import pLimit from 'p-limit';
import { formatDuration } from '../../base/display.js';
import { Failure, Postponed } from '../../base/failures.js';
import type { DocumentKind } from './kind.js';
import { type DocumentText, OUT_OF_MEMORY, type ReaderJob, type ReaderReply } from './protocol.js';

export interface DocumentLimits {
  memoryMb: number;
  timeMs: number;
}

const LAMBDA_MB = Number(process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE);
/** On Lambda the reader shares the function's memory, and going over that would kill the worker too. */
const LIMITS: DocumentLimits = { memoryMb: LAMBDA_MB ? Math.floor(LAMBDA_MB / 2) : 512, timeMs: 60_000 };
const inTurn = pLimit(LAMBDA_MB ? 1 : 2);
const READER = fileURLToPath(new URL('./document-reader.mjs', import.meta.url));

export interface Document {
  kind: DocumentKind;
  url: string;
  body: Buffer;
}

function runReader(
  { kind, url, body }: Document,
  stopping: AbortSignal,
  limits: DocumentLimits,
): Promise<DocumentText> {
  const { memoryMb, timeMs } = limits;
  const stopped = (): Postponed => new Postponed(0, 'The worker stopped while a document was being read.');
  const refused = (reason: string): Failure => new Failure('fatal', `The ${kind.toUpperCase()} ${reason}.`);
  if (stopping.aborted) throw stopped();
  const job: ReaderJob = { kind, url, memoryMb, parent: process.pid };
  // It gets only what Node needs to start, so a flaw in a parser finds no credential in its environment.
  const child = spawn(process.execPath, [`--max-old-space-size=${memoryMb}`, READER, JSON.stringify(job)], {
    env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    stdio: ['pipe', 'ignore', 'pipe', 'ipc'],
    timeout: timeMs,
    killSignal: 'SIGKILL',
  });
  const stop = (): void => void child.kill('SIGKILL');
  stopping.addEventListener('abort', stop);
  let reply: ReaderReply | undefined;
  let complaints = '';
  child.on('message', (message: ReaderReply) => {
    reply = message;
  });
  child.stderr?.on('data', (chunk: Buffer) => {
    complaints = (complaints + chunk.toString()).slice(-8_000);
  });
  // The pipe breaks if the reader dies early, and its exit says why.
  child.stdin?.on('error', () => {}).end(body);

  return new Promise<DocumentText>((resolve, reject) => {
    child.on('error', (error) => reject(new Failure('parse', `The document reader did not start: ${error.message}`)));
    child.on('close', (code, signal) => {
      if (reply) return 'text' in reply ? resolve(reply.text) : reject(refused(`cannot be read: ${reply.error}`));
      if (stopping.aborted) return reject(stopped());
      if (complaints.includes(OUT_OF_MEMORY))
        return reject(refused(`needs more memory to read than the limit of ${memoryMb} MB`));
      if (child.killed) return reject(refused(`takes longer to read than the limit of ${formatDuration(timeMs)}`));
      reject(new Failure('parse', `The document reader ended with ${signal ?? code}: ${complaints.slice(-300)}`));
    });
  }).finally(() => stopping.removeEventListener('abort', stop));
}

/** Throws a `Failure` for a document that is damaged, locked or beyond the limits. */
export function readDocument(document: Document, stopping: AbortSignal, limits = LIMITS): Promise<DocumentText> {
  return inTurn(() => runReader(document, stopping, limits));
}
