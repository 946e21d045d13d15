/** Reads chunks of bytes, and can look ahead in them. */
export interface ByteReader {
  /** The next chunk, or nothing at the end. */
  next(): Promise<Buffer | undefined>;
  /** Puts bytes back, for the next read. */
  unread(bytes: Buffer): void;
  /** At least `length` bytes, unless fewer are left. They stay unread. */
  peek(length: number): Promise<Buffer>;
  /** Passes over `length` bytes, which `peek` has shown to be there. */
  skip(length: number): void;
  /** Everything that is unread. Leaving the loop closes the input. */
  rest(): AsyncGenerator<Buffer>;
}

export function byteReader(chunks: AsyncIterable<Buffer>): ByteReader {
  const input = chunks[Symbol.asyncIterator]();
  const waiting: Buffer[] = [];
  const next = async (): Promise<Buffer | undefined> => waiting.pop() ?? (await input.next()).value;
  const unread = (bytes: Buffer | undefined): void => void (bytes?.length && waiting.push(bytes));
  return {
    next,
    unread,
    async peek(length) {
      const parts: Buffer[] = [];
      for (let bytes = 0; bytes < length; ) {
        const chunk = await next();
        if (chunk === undefined) break;
        parts.push(chunk);
        bytes += chunk.length;
      }
      const start = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
      unread(start);
      return start;
    },
    skip: (length) => unread(waiting.pop()?.subarray(length)),
    async *rest() {
      try {
        for (let chunk = await next(); chunk; chunk = await next()) yield chunk;
      } finally {
        await input.return?.();
      }
    },
  };
}
