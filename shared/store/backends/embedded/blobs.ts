import {
  closeSync,
  createReadStream,
  openSync,
  readFileSync,
  renameSync,
  statSync,
  writeFile,
  writeFileSync,
} from 'node:fs';
import { link, open, readdir, readFile, rm, stat, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import pMap from 'p-map';
import { codeOf } from '../../../base/errors.js';
import { type BlobEntry, BlobMissing, type Blobs } from '../../ports/blobs.js';
import { checkFolder, checkPath } from '../limits.js';
import { keepingSourceError } from '../source-error.js';
import { explainFault } from './faults.js';
import { createDurably, pruneFolder, syncAndClose, unlessMissing } from './folders.js';
import type { Modes } from './modes.js';

/** Reading or writing this much takes less time than a trip to the thread pool. */
const SMALL_BYTES = 256 * 1024;
const PARALLEL = { concurrency: 16 };
/** Files that a file manager leaves in any folder that it shows. */
const LITTER = /^(\.DS_Store|\._.*|Thumbs\.db|desktop\.ini)$/;

type Content = Buffer | AsyncIterable<Buffer>;

async function writeSynced(file: string, content: Content, mode: number): Promise<void> {
  const descriptor = openSync(file, 'wx', mode);
  try {
    for await (const chunk of Buffer.isBuffer(content) ? [content] : content) {
      if (chunk.length <= SMALL_BYTES) writeFileSync(descriptor, chunk);
      else await promisify(writeFile)(descriptor, chunk);
    }
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
  await syncAndClose(descriptor);
}

async function readWhole(file: string): Promise<Buffer> {
  return statSync(file).size <= SMALL_BYTES ? readFileSync(file) : readFile(file);
}

async function exists(file: string): Promise<boolean> {
  return (await unlessMissing(stat(file))) !== undefined;
}

async function* walk(root: string, folder: string): AsyncIterable<BlobEntry> {
  const entries = (await unlessMissing(readdir(join(root, folder), { withFileTypes: true }))) ?? [];
  const paths = entries
    .filter(({ name }) => !LITTER.test(name))
    .map((entry) => Buffer.from(folder + entry.name + (entry.isDirectory() ? '/' : '')))
    .sort(Buffer.compare)
    .map(String);
  for (const path of paths) {
    if (path.endsWith('/')) {
      yield* walk(root, path);
    } else {
      // A keeper lists `staging/` several times a second, and a trip to the thread pool costs more than the call.
      const found = statSync(join(root, path), { throwIfNoEntry: false });
      if (found) yield { path, bytes: found.size };
    }
  }
}

/** A file is written and synced in `scratchFolder`, and only then given its name. */
export function fileBlobs(root: string, modes: Modes, scratchFolder: () => string): Blobs {
  const fileOf = (path: string): string => join(root, checkPath(path));
  const explain = (error: unknown): never => {
    throw explainFault(error, root);
  };
  let drafts = 0;

  async function put(file: string, content: Content, ifAbsent = false): Promise<void> {
    const draft = join(scratchFolder(), `${drafts++}.tmp`);
    try {
      await writeSynced(draft, content, modes.file);
      const name = async (): Promise<boolean> => {
        if (ifAbsent) return linkUnlessThere(draft, file);
        renameSync(draft, file);
        return true;
      };
      await createDurably(file, modes.folder, name);
      if (ifAbsent) await unlink(draft);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
  }

  /** Files are never changed in place, so a hard link is as good as a copy. */
  async function linkUnlessThere(from: string, to: string): Promise<boolean> {
    try {
      await link(from, to);
    } catch (error) {
      const code = codeOf(error);
      if (code === 'ENOENT' && !(await exists(from))) return false;
      if (/^(EPERM|ENOTSUP|ENOSYS)$/.test(code)) return copyUnlessThere(from, to);
      if (code !== 'EEXIST') throw error;
    }
    return true;
  }

  /** For file systems without hard links, such as exFAT. */
  async function copyUnlessThere(from: string, to: string): Promise<boolean> {
    const original = await unlessMissing(open(from));
    if (original === undefined) return false;
    try {
      if (!(await exists(to))) await put(to, original.createReadStream({ autoClose: false }));
      return true;
    } finally {
      await original.close();
    }
  }

  async function remove(files: string[]): Promise<void> {
    const emptier = new Set<string>();
    await pMap(files, (file) => unlessMissing(unlink(file).then(() => emptier.add(dirname(file)))), PARALLEL);
    for (const folder of emptier) await pruneFolder(folder, root);
  }

  return {
    put: async (path, content, options) => put(fileOf(path), content, options?.ifAbsent).catch(explain),
    get: async (path) => unlessMissing(readWhole(fileOf(path))).catch(explain),
    putStream: (path, chunks) => keepingSourceError(chunks, (content) => put(fileOf(path), content).catch(explain)),
    async *getStream(path, { start = 0 } = {}) {
      const file = fileOf(path);
      try {
        yield* createReadStream(file, { start });
      } catch (error) {
        if (codeOf(error) === 'ENOENT') throw new BlobMissing(file);
        explain(error);
      }
    },
    async copy(from, to) {
      const [source, target] = [fileOf(from), fileOf(to)];
      return createDurably(target, modes.folder, () => linkUnlessThere(source, target)).catch(explain);
    },
    async *list(folder) {
      try {
        yield* walk(root, checkFolder(folder));
      } catch (error) {
        explain(error);
      }
    },
    remove: async (paths) => remove(paths.map(fileOf)).catch(explain),
    locate: (path) => join(root, path),
  };
}
