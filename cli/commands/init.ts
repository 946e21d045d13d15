import { existsSync } from 'node:fs';
import { appendFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { UsageError } from '../../shared/base/errors.js';
import { findConfigFile, shortName } from '../../shared/config/load.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { type Format, STARTERS } from '../starters.js';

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
    if (above === dirname(above)) return new URL('../../../schemas/config.json', import.meta.url).href;
  }
}

async function ignoreState(): Promise<void> {
  const ignored = existsSync('.gitignore') ? await readFile('.gitignore', 'utf8') : '';
  if (!/^\/?\.weir\b/m.test(ignored)) await appendFile('.gitignore', `${/[^\n]$/.test(ignored) ? '\n' : ''}.weir/\n`);
}

export default async function init({ flags, out }: CommandContext, { format }: { format: Format }): Promise<void> {
  const cwd = process.cwd();
  const file = resolve(flags.config ?? `weir.config.${format}`);
  const ending = extname(file).slice(1).replace('yml', 'yaml');
  if (!Object.hasOwn(STARTERS, ending))
    throw new UsageError("--config: a config's name ends in .ts, .js, .yaml or .json");
  const existing = existsSync(file) ? file : !flags.config && (await findConfigFile(cwd));
  if (existing) throw new UsageError(`${shortName(existing, cwd)} is here already, so nothing was written.`);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, STARTERS[ending as Format](projectName(dirname(file)), schemaFor(dirname(file))), {
    flag: 'wx',
  });
  await ignoreState();
  await out.result({ file }, `Wrote ${shortName(file, cwd)}.`);
  out.note(`Point it at your site, then try ${commandLine(flags, 'run')} and ${commandLine(flags, 'cat', 'pages')}.`);
}
