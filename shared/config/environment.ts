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

async function readFiles(config: unknown, options: ProfileOptions): Promise<{ profile?: string; values: Values }> {
  const folder = typeof config !== 'string' ? '.' : isFolder(config) ? config : dirname(config);
  const named = options.envFile === undefined ? undefined : [options.envFile].flat();
  const values: Values = named
    ? Object.assign({}, ...(await Promise.all(named.map(readEnvFile))))
    : await readIfThere(join(folder, '.env'));
  const profile = options.profile ?? (process.env.WEIR_PROFILE || values.WEIR_PROFILE || undefined);
  if (profile === undefined) return { values };
  if (!PROFILE_NAME.test(profile)) throw new UsageError(`There is no profile "${profile}": ${PROFILE_NAME_RULE}.`);
  return { profile, values: named ? values : { ...values, ...(await readIfThere(join(folder, `.env.${profile}`))) } };
}

/** For a program that uses Weir, whose own environment is left as it is. `config` is a config, or the path of one. */
export async function readSelection(config: unknown, options: ProfileOptions): Promise<Selection> {
  const { profile, values } = await readFiles(config, options);
  const env: EnvReader = (name) =>
    process.env[name] || (Object.hasOwn(values, name) ? values[name] : process.env[name]);
  return { profile, vars: options.vars, env };
}

/**
 * For a process of Weir's own. The files' values become its environment, where a script config, the AWS SDK, threads
 * and child processes all find them.
 */
export async function adoptSelection(config: string | undefined, options: ProfileOptions): Promise<Selection> {
  const { profile, values } = await readFiles(config, options);
  for (const [name, value] of Object.entries(values)) process.env[name] ||= value;
  return { profile, vars: options.vars };
}
