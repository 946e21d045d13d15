// SQLite's driver is a native addon, which an install may leave unbuilt, or built for another Node.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf, messageOf, WeirError } from '../../base/errors.js';

const MANIFEST = 'better-sqlite3/package.json';

/** From this release on the driver needs Node-API 10, and without it crashes the process instead of throwing. */
const NODE_API_RELEASE = 13;

function installed(): { version: string; project: string } {
  const load = createRequire(new URL('.', import.meta.url));
  return { version: load(MANIFEST).version, project: resolve(load.resolve(MANIFEST), '../../..') };
}

function refuseTooNewDriver(): void {
  if (Number(process.versions.napi) >= 10) return;
  const { version, project } = installed();
  if (Number.parseInt(version, 10) < NODE_API_RELEASE) return;
  throw new WeirError(
    `better-sqlite3 ${version} cannot run on Node ${process.versions.node}. ` +
      `Use Node 22.14 or later, or run \`npm install better-sqlite3@12\` in ${project}`,
  );
}

function explainUnbuilt(error: unknown): unknown {
  const isMissing = codeOf(error) === 'MODULE_NOT_FOUND' || /^Could not locate the bindings/.test(messageOf(error));
  if (!isMissing && codeOf(error) !== 'ERR_DLOPEN_FAILED') return error;
  const { version, project } = installed();
  const what = isMissing
    ? 'was installed without being built'
    : `does not load on Node ${process.versions.node} (${messageOf(error).replace(/\s+/g, ' ')})`;
  return new WeirError(
    `better-sqlite3 ${version} ${what}. Run \`npm rebuild better-sqlite3\` in ${project}\n` +
      'npm 12 blocks that until you have run `npm install-scripts approve better-sqlite3` there.',
    { cause: error },
  );
}

export function openSqlite(file: string, options?: Sqlite.Options): Sqlite.Database {
  refuseTooNewDriver();
  try {
    return new Sqlite(file, options);
  } catch (error) {
    throw explainUnbuilt(error);
  }
}
