// Writing a starter config.
import { existsSync } from 'node:fs';
import { appendFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { UsageError } from '../../base/errors.js';
import { findConfigFile, shortName } from '../../config/load.js';

import { type Format, STARTERS } from './starters.js';

const INSTALLED_SCHEMA = 'node_modules/@weir-data/weir/schemas/config.json';

/** The folder's name, made fit to name a stack. */
function projectName(folder: string): string {
  const plain = basename(folder).normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();
  return (
    plain
      .replace(/[^a-z\d]+/g, '-')
      .replace(/^[^a-z]+/, '')
      .slice(0, 32)
      .replace(/-$/, '') || 'weir'
  );
}

/** A path that holds in every checkout of a project that depends on Weir; failing that, the place of this install. */
function schemaFor(folder: string): string {
  for (let above = folder, up = ''; ; above = dirname(above), up += '../') {
    if (existsSync(join(above, INSTALLED_SCHEMA))) return `${up || './'}${INSTALLED_SCHEMA}`;
    if (above === dirname(above)) return new URL('../../../../schemas/config.json', import.meta.url).href;
  }
}

async function ignoreState(): Promise<void> {
  const ignored = existsSync('.gitignore') ? await readFile('.gitignore', 'utf8') : '';
  if (!/^\/?\.weir\b/m.test(ignored)) await appendFile('.gitignore', `${/[^\n]$/.test(ignored) ? '\n' : ''}.weir/\n`);
}

/**
 * Writes a starter config, at `path` if one is given. Gives the file's absolute path, and its name as a user would type
 * it.
 */
export async function initProject(format: Format, path: string | undefined): Promise<{ file: string; name: string }> {
  const cwd = process.cwd();
  const file = resolve(path ?? `weir.config.${format}`);
  const ending = extname(file).slice(1).replace('yml', 'yaml');
  if (!Object.hasOwn(STARTERS, ending))
    throw new UsageError("--config: a config's name ends in .ts, .js, .yaml or .json");
  const existing = existsSync(file) ? file : !path && (await findConfigFile(cwd));
  if (existing) throw new UsageError(`${shortName(existing, cwd)} is here already, so nothing was written.`);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, STARTERS[ending as Format](projectName(dirname(file)), schemaFor(dirname(file))), {
    flag: 'wx',
  });
  await ignoreState();
  return { file, name: shortName(file, cwd) };
}
