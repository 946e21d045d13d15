// Writing a project's first config.
import { existsSync } from 'node:fs';
import { appendFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { UsageError } from '../../base/errors.js';
import { findConfigFile, shortName } from '../../config/load.js';
import type { DraftedSource, InitTarget } from '../init/draft-source.js';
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

/** Adds a line to `.gitignore`, unless one fits `pattern`. */
async function ignore(line: string, pattern: RegExp): Promise<void> {
  const ignored = existsSync('.gitignore') ? await readFile('.gitignore', 'utf8') : '';
  if (!pattern.test(ignored)) await appendFile('.gitignore', `${/[^\n]$/.test(ignored) ? '\n' : ''}${line}\n`);
}

export interface NewProject {
  /** The config's absolute path, and its name as a user would type it. */
  file: string;
  name: string;
  /** Present if a URL was given. */
  draft?: DraftedSource | undefined;
}

/** Writes a config, at `path` if one is given: the one that reads `target`, or else a starter. */
export async function initProject(format: Format, path: string | undefined, target?: InitTarget): Promise<NewProject> {
  const cwd = process.cwd();
  const file = resolve(path ?? `weir.config.${format}`);
  const ending = extname(file).slice(1).replace('yml', 'yaml') as Format;
  if (!Object.hasOwn(STARTERS, ending))
    throw new UsageError("--config: a config's name ends in .ts, .js, .yaml or .json");
  const existing = existsSync(file) ? file : !path && (await findConfigFile(cwd));
  if (existing) throw new UsageError(`${shortName(existing, cwd)} is here already, so nothing was written.`);

  const draft = target && (await (await import('../init/draft-source.js')).draftSource(target));
  const [project, schema] = [projectName(dirname(file)), schemaFor(dirname(file))];
  const text = draft
    ? (await import('../init/draft.js')).configText(draft, ending, project, schema)
    : STARTERS[ending](project, schema);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, text, { flag: 'wx' });
  await ignore('.weir/', /^\/?\.weir\b/m);
  // Weir reads credentials from these, whether or not this config needs one yet.
  await ignore('.env', /^\/?\.env\*?\r?$/m);
  await ignore('.env.*', /^\/?\.env\.?\*\r?$/m);
  return { file, name: shortName(file, cwd), draft };
}
