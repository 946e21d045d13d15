import type { BlobEntry } from '../../../shared/store/ports/blobs.js';

export type MemoryBlobs = ReturnType<typeof memoryBlobs>;

export function memoryBlobs(onWrite?: (path: string, content: Buffer | undefined, old: Buffer | undefined) => void) {
  const objects = new Map<string, Buffer>();

  function set(path: string, content: Buffer | undefined) {
    const old = objects.get(path);
    if (content) objects.set(path, content);
    else objects.delete(path);
    onWrite?.(path, content, old);
  }

  return {
    set,
    get: (path: string) => objects.get(path),
    copy(from: string, to: string): boolean {
      const content = objects.get(from);
      if (content && !objects.has(to)) set(to, content);
      return content !== undefined;
    },
    list(folder: string, after = '', limit?: number): BlobEntry[] {
      const paths = [...objects.keys()].filter((path) => path.startsWith(folder) && path > after);
      return paths
        .sort()
        .slice(0, limit)
        .map((path) => ({ path, bytes: objects.get(path)?.length ?? 0 }));
    },
  };
}
