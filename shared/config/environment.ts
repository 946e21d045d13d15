// What a config is opened with: a profile, variables, and the environment with its env files. Every command reads this
// first, so it loads a parser only if there is a file.
import { existsSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UsageError } from '../base/errors.js';

export type EnvReader = (name: string) => string | undefined;

export const processEnv: EnvReader = (name) => process.env[name];

/** A profile's name is also that of a folder and of a stage. */
export const PROFILE_NAME = /^[a-z\d][\w-]{0,19}$/i;
export const PROFILE_NAME_RULE =
  "a profile's name is up to 20 letters, digits, - and _, and starts with a letter or a digit";

/**
 * The values that a config is opened with, as by `--profile`, `--var` and `--env-file`.
 *
 * @example
 * ```ts
 * import { openWeir, type ProfileOptions } from '@weir-data/weir';
 *
 * const options: ProfileOptions = { profile: 'dev', vars: { region: 'eu' } };
 * await openWeir(options);
 * ```
 */
export interface ProfileOptions {
  /** One of the config's `profiles`. By default, the one that `WEIR_PROFILE` names. */
  profile?: string | undefined;
  /** Values in place of those in the config's `vars`. */
  vars?: Record<string, unknown> | undefined;
  /** Files with the `${env:}` values that the process lacks. By default, `.env` and `.env.<profile>` beside the config. */
  envFile?: string | readonly string[] | undefined;
}

export interface Selection extends Pick<ProfileOptions, 'profile' | 'vars'> {
  env?: EnvReader | undefined;
  /** The env files that were read, or would have been if they existed. */
  envFiles?: string[] | undefined;
  /** Reads the env files again. `undo` puts the environment back, for a config that proves faulty. */
  reread?: (() => Promise<Adopted>) | undefined;
  /** A script is run once for each edition, and so sees the files and variables that have changed since the last. */
  edition?: number | undefined;
}

interface Adopted {
  selection: Selection;
  undo(): void;
}

type Values = Record<string, string>;

async function readEnvFile(path: string): Promise<Values> {
  // Node 20's own `parseEnv` loses the variable that follows an indented comment or a line of spaces.
  const [{ parse }, { decodeSaved, unreadable }] = await Promise.all([import('dotenv'), import('./saved-text.js')]);
  const bytes = await readFile(path).catch((error: unknown) => {
    throw unreadable(path, error);
  });
  return parse(decodeSaved(bytes, path));
}

const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/** A Python project may have a folder named `.env`. */
const readIfThere = async (path: string): Promise<Values> =>
  existsSync(path) && !isFolder(path) ? readEnvFile(path) : {};

interface EnvFiles {
  profile?: string;
  values: Values;
  envFiles: string[];
}

async function readFiles(config: unknown, options: ProfileOptions): Promise<EnvFiles> {
  const folder = typeof config !== 'string' ? '.' : isFolder(config) ? config : dirname(config);
  const named = options.envFile === undefined ? undefined : [options.envFile].flat();
  const values: Values = named
    ? Object.assign({}, ...(await Promise.all(named.map(readEnvFile))))
    : await readIfThere(join(folder, '.env'));
  const profile = options.profile ?? (process.env.WEIR_PROFILE || values.WEIR_PROFILE || undefined);
  const envFiles = named ?? [join(folder, '.env')];
  if (profile === undefined) return { values, envFiles };
  if (!PROFILE_NAME.test(profile)) throw new UsageError(`There is no profile "${profile}": ${PROFILE_NAME_RULE}.`);
  if (named) return { profile, values, envFiles };
  const own = join(folder, `.env.${profile}`);
  return { profile, values: { ...values, ...(await readIfThere(own)) }, envFiles: [...envFiles, own] };
}

/** For a program that uses Weir, whose own environment is left as it is. `config` is a config, or the path of one. */
export async function readSelection(config: unknown, options: ProfileOptions): Promise<Selection> {
  const { profile, values } = await readFiles(config, options);
  const env: EnvReader = (name) =>
    process.env[name] || (Object.hasOwn(values, name) ? values[name] : process.env[name]);
  return { profile, vars: options.vars, env };
}

type Variables = Record<string, string | undefined>;

/** Sets or unsets variables of the process, and gives what they were. */
function swapEnv(variables: Variables): Variables {
  const before = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]));
  for (const [name, value] of Object.entries(variables)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  return before;
}

/** `covered` has the process's own state of each variable that an earlier reading of the files has set. */
function adopt(config: string | undefined, options: ProfileOptions, files: EnvFiles, covered: Variables): Adopted {
  const { profile, values, envFiles } = files;
  const own = (name: string): string | undefined => (Object.hasOwn(covered, name) ? covered[name] : process.env[name]);
  const lacking = Object.entries(values).filter(([name]) => !own(name));
  const nowCovered = Object.fromEntries(lacking.map(([name]) => [name, own(name)]));
  const before = swapEnv({ ...covered, ...Object.fromEntries(lacking) });
  const reread: Selection['reread'] = async () => {
    const again = await readFiles(config, { ...options, profile });
    // Another profile has another store, so it cannot be taken up by a process that goes on.
    if (again.profile !== profile)
      throw new UsageError('WEIR_PROFILE has changed. Start the command again to work with that profile.');
    return adopt(config, options, again, nowCovered);
  };
  return { selection: { profile, vars: options.vars, envFiles, reread }, undo: (): void => void swapEnv(before) };
}

/**
 * For a process of Weir's own. The files' values become its environment, where a script config, the AWS SDK, threads
 * and child processes all find them.
 */
export async function adoptSelection(config: string | undefined, options: ProfileOptions): Promise<Selection> {
  return adopt(config, options, await readFiles(config, options), {}).selection;
}
