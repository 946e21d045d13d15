// What `read-document.ts` and the process that it starts say to each other. The document's bytes go by standard input.
import type { DocumentKind } from './kind.js';

export interface ReaderJob {
  kind: DocumentKind;
  url: string;
  memoryMb: number;
  /** The worker's process id. */
  parent: number;
}

export type DocumentText = { title: string | null; description: string | null; markdown: string };

export type ReaderReply = { text: DocumentText } | { error: string };

/** On standard error. V8 writes the same words when the heap is full. */
export const OUT_OF_MEMORY = 'out of memory';
