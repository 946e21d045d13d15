// Checks that each downloaded file that a row names is there, and has the checksum that is its name.
import pMap from 'p-map';
import { folder } from '../../store/layout.js';
import { BlobMissing } from '../../store/ports/blobs.js';
import { measure, parseFilePath } from '../files/contents.js';
import type { Audit } from './audit.js';

const FILE_NAME = /^[0-9a-f]{64}\.[a-z\d]{1,8}/;

/** Notes the files that a shard's lines name, for `auditStoredFiles`. */
export function noteStoredFiles({ source, db }: Audit, lines: readonly string[]): void {
  const prefix = folder(source, 'files');
  const names = lines.flatMap((line) =>
    line
      .split(prefix)
      .slice(1)
      .flatMap((rest) => FILE_NAME.exec(rest)?.[0] ?? []),
  );
  if (names.length === 0) return;
  const add = db.prepare('INSERT OR IGNORE INTO downloads VALUES (?)');
  for (const name of names) add.run(prefix + name);
}

async function faultOf({ store }: Audit, path: string): Promise<string | undefined> {
  try {
    const { sha256 } = await measure(store.blobs.getStream(path));
    return sha256 === parseFilePath(path)?.sha256 ? undefined : 'has changed. Remove it, and';
  } catch (error) {
    if (error instanceof BlobMissing) return 'is missing. Put it back, or';
    throw error;
  }
}

export async function auditStoredFiles(audit: Audit): Promise<void> {
  const { store, source, db, report } = audit;
  const page = db
    .prepare<[string], string>('SELECT path FROM downloads WHERE path > ? ORDER BY path LIMIT 500')
    .pluck();
  for (let paths = page.all(''); paths.length > 0; paths = page.all(paths.at(-1) as string)) {
    const faults = await pMap(paths, (path) => faultOf(audit, path), { concurrency: 4 });
    for (const [i, path] of paths.entries()) {
      if (faults[i] === undefined) continue;
      const remedy = `run \`weir run ${source} --full\`, which stores it again if the site still has it`;
      report({ fault: 'file', path, message: `The file ${store.blobs.locate(path)} ${faults[i]} ${remedy}.` });
    }
  }
}
