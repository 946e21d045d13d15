// Finds and reads a config file. Each format's parser is imported only for a file of that format.
import { readdir, readFile, stat } from 'node:fs/promises';
import { extname, isAbsolute, join, relative, resolve } from 'node:path';
import { UsageError } from '../base/errors.js';
import type { Selection } from './environment.js';
import { decodeSaved, unreadable } from './saved-text.js';
import { type SelectedConfig, selectConfig } from './selection.js';

const EXTENSIONS = ['.ts', '.mts', '.js', '.mjs', '.cjs', '.yaml', '.yml', '.json', '.jsonc'];

const LARGEST_BYTES = 16 * 2 ** 20;

export interface ConfigFile extends SelectedConfig {
  /** Absolute. */
  file: string;
  /** For each source of a script that has hooks, a digest of all that they can use. */
  hookDigests?: Record<string, string> | undefined;
  /** For a script, the files that it imports, and those that it names and may read. */
  inputs?: string[] | undefined;
}

/** How a message names a file: from the working folder, if it is inside that. */
export function shortName(file: string, cwd: string): string {
  const path = relative(cwd, file);
  return path === '' || path.startsWith('..') || isAbsolute(path) ? file : path;
}

export async function findConfigFile(folder: string): Promise<string | undefined> {
  const present = new Set(await readdir(folder));
  const found = EXTENSIONS.map((extension) => `weir.config${extension}`).filter((name) => present.has(name));
  if (found.length > 1) {
    throw new UsageError(`${folder} has ${found.join(' and ')}; remove all but one, or choose with --config`);
  }
  return found[0] && join(folder, found[0]);
}

async function locate(path: string): Promise<string> {
  if (!(await stat(path)).isDirectory()) return path;
  const file = await findConfigFile(path);
  if (file) return file;
  throw new UsageError(
    `${path} has no weir.config.ts, .js, .yaml or .json; write one with \`weir init\`, or name one with --config`,
  );
}

async function read(file: string, name: string, edition = 0): Promise<Omit<ConfigFile, 'file'>> {
  const extension = extname(file).toLowerCase();
  if (!EXTENSIONS.includes(extension))
    throw new UsageError(`${name}: a config's name ends in .ts, .js, .yaml or .json`);
  if ((await stat(file)).size > LARGEST_BYTES)
    throw new UsageError(`${name}: a config is at most 16MB; give long lists of URLs to \`weir add\``);
  const text = decodeSaved(await readFile(file), name);
  if (text.trim() === '') throw new UsageError(`${name} is empty`);
  if (extension.startsWith('.json')) return { raw: (await import('./files/json.js')).readJson(text, name) };
  if (extension.startsWith('.y')) return { raw: (await import('./files/yaml.js')).readYaml(text, name) };
  return (await import('./files/script.js')).readScript(file, name, edition);
}

/** `path` is a file, or a folder that has a `weir.config.*`. Without it, that folder is `cwd`. */
export async function loadConfigFile(
  path: string | undefined,
  cwd: string,
  selection?: Selection,
): Promise<ConfigFile> {
  let file = resolve(cwd, path ?? '.');
  try {
    file = await locate(file);
    const name = shortName(file, cwd);
    const { raw, hookDigests, inputs } = await read(file, name, selection?.edition);
    return { file, hookDigests, inputs, ...selectConfig(raw, name, selection) };
  } catch (error) {
    throw error instanceof UsageError ? error : unreadable(shortName(file, cwd), error);
  }
}
