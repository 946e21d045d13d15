// Turns what a user selected, such as `--profile` and `--var`, into the choices that `choices.ts` applies to a config.
import * as z from 'zod';
import { mapValues } from '../base/collections.js';
import { UsageError } from '../base/errors.js';
import { formatRef } from '../base/secrets/references.js';
import { isMapping, type Mapping, mappingOf, valueAt } from '../base/tree.js';
import { applyChoices, type Choices } from './choices.js';
import { credentialsInUrl, findCredentials, isCredentialVariable } from './credential-places.js';
import { head, requireTree } from './draft.js';
import { type EnvReader, PROFILE_NAME, PROFILE_NAME_RULE, processEnv, type Selection } from './environment.js';
import { suggest } from './nearest.js';
import { check, configError } from './problems.js';
import { withProfile } from './profiles.js';
import { findSecrets } from './secrets.js';
import { asLiteral, envNamesIn, type KnownEnv } from './variables.js';

export interface SelectedConfig {
  /** With the profile merged and the variables filled in. */
  raw: unknown;
  /** What `raw` was made from. It is absent for a config that has neither profiles nor variables. */
  chosen?: { written: Mapping; choices: Choices } | undefined;
  /** Reads `${env:}` values. By default they are the process's. */
  env?: EnvReader | undefined;
}

const profileKeys = Object.keys(head.shape).filter((key) => key !== 'profiles');

/** Only a profile's top-level keys. The values are checked once it is merged. */
const profiles = z
  .record(
    z.string().regex(PROFILE_NAME, PROFILE_NAME_RULE),
    z.strictObject(Object.fromEntries(profileKeys.map((key) => [key, z.unknown().optional()]))).nullable(),
  )
  .refine(
    (all) => new Set(Object.keys(all).map((name) => name.toLowerCase())).size === Object.keys(all).length,
    'two names differ only in case, so on many disks they would share a store',
  )
  .nullish();

export const profileNames = (written: Mapping): string[] => Object.keys(mappingOf(written.profiles));

function requireProfile(written: Mapping, profile: string | undefined): void {
  const known = profileNames(written);
  if (profile !== undefined && !known.includes(profile))
    throw new UsageError(`there is no profile "${profile}"; ${suggest(profile, known)}`);
}

/** A flag can only give text, so it is read as JSON if the config's own value is not text. */
function asDeclared(name: string, given: unknown, declared: unknown): unknown {
  if (typeof given !== 'string' || declared == null || typeof declared === 'string') return given;
  if (!Array.isArray(declared) && !isMapping(declared)) {
    if (given === 'true' || given === 'false') return given === 'true';
    return Number.isFinite(Number(given)) && String(Number(given)) === given ? Number(given) : given;
  }
  try {
    return JSON.parse(given);
  } catch {
    throw new UsageError(`vars.${name} is a list or a mapping, so give it as JSON, such as '${name}=["a","b"]'`);
  }
}

/** A variable that the config neither declares nor uses is refused, since it is most likely misspelt. */
function givenVars(config: Mapping, given: Mapping): Mapping {
  if (Object.keys(given).length === 0) return {};
  const used = findSecrets(config).flatMap((use) => ('variable' in use ? use.variable : []));
  const known = [...new Set([...Object.keys(mappingOf(config.vars)), ...used])];
  return mapValues(given, (value, name) => {
    if (!known.includes(name)) throw new UsageError(`there is no variable "${name}"; ${suggest(name, known)}`);
    return asLiteral(asDeclared(name, value, valueAt(config.vars, [name])));
  });
}

/** The values that `vars` takes from the environment. A credential is left out, and so stays a masked reference. */
function plainValues(config: Mapping, env: EnvReader): KnownEnv {
  const names = envNamesIn(config.vars);
  const credentials = names.length > 0 ? findCredentials(config) : [];
  const isCredential = (name: string, value: string): boolean =>
    isCredentialVariable(name) ||
    credentialsInUrl(value).length > 0 ||
    credentials.some(({ text }) => text.includes(formatRef({ kind: 'env', name })));
  return Object.fromEntries(
    names.flatMap((name) => {
      const value = env(name);
      return value && !isCredential(name, value) ? [[name, value]] : [];
    }),
  );
}

export function choose(written: Mapping, { profile, vars = {}, env = processEnv }: Selection): Choices {
  requireProfile(written, profile);
  const merged = withProfile(written, profile);
  const unset = envNamesIn(merged).filter((name) => !env(name));
  const choices = {
    profile,
    vars: givenVars(merged, vars),
    env: Object.fromEntries(unset.map((name) => [name, null])),
  };
  return { ...choices, env: { ...choices.env, ...plainValues(applyChoices(written, choices), env) } };
}

function hasChoices(written: Mapping, { profile, vars = {} }: Selection): boolean {
  if (profile !== undefined || Object.keys(vars).length > 0 || 'profiles' in written || 'vars' in written) return true;
  // Until it is settled, a reference with a default counts as a malformed one.
  return findSecrets(written).some((use) => !('ref' in use));
}

/** `file` is the config's name, for error messages. */
export function selectConfig(raw: unknown, file: string, selection: Selection = {}): SelectedConfig {
  const { env } = selection;
  if (!isMapping(raw)) return { raw, env };
  const written = requireTree(raw, file);
  if (!hasChoices(written, selection)) return { raw, env };
  const { problems } = check(profiles, written.profiles, ['profiles']);
  if (problems.length > 0) throw configError(file, problems);
  try {
    const choices = choose(written, selection);
    return { raw: applyChoices(written, choices), chosen: { written, choices }, env };
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`${file}: ${error.message}`) : error;
  }
}
