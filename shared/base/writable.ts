import { constants, existsSync } from 'node:fs';
import { access, stat } from 'node:fs/promises';
import { dirname } from 'node:path';

/** Rejects unless this user may write in the folder or, if it does not exist yet, may create it. */
export async function requireWritable(dir: string): Promise<void> {
  let nearest = dir;
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  if (!(await stat(nearest)).isDirectory()) throw new Error(`${nearest} is not a folder.`);
  await access(nearest, constants.W_OK | constants.X_OK);
}
