import { existsSync } from 'node:fs';
import { appendFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, resolve } from 'node:path';
import { findConfigFile, shortName } from '../../shared/config/load.js';
import { UsageError } from '../../shared/errors.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { type Format, STARTERS } from '../starters.js';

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
  await writeFile(file, STARTERS[ending as Format](projectName(dirname(file))), { flag: 'wx' });
  await ignoreState();
  await out.result({ file }, `Wrote ${shortName(file, cwd)}.`);
  out.note(`Point it at your site, then try ${commandLine(flags, 'run')} and ${commandLine(flags, 'cat', 'pages')}.`);
}
