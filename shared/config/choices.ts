// Applies a profile and variables to a config. A deployed script config does this again on Lambda, with the choices of
// its deploy, so this file reads nothing from outside and imports little.
import { type Mapping, mappingOf, valueAt } from '../base/tree.js';
import { withOwnSchemas, withOwnStack, withProfile } from './profiles.js';
import { type KnownEnv, withVariables } from './variables.js';

/** All that was decided outside the config's file, as plain JSON that holds no secret. */
export interface Choices {
  profile?: string | undefined;
  /** Values that replace those of `vars`. */
  vars: Mapping;
  env: KnownEnv;
}

/** The result has no `profiles`, and refers only to secrets. */
export function applyChoices(written: Mapping, { profile, vars, env }: Choices): Mapping {
  const merged = withProfile(written, profile);
  if (Object.keys(vars).length > 0) merged.vars = { ...mappingOf(merged.vars), ...vars };
  const config = withVariables(merged, env);
  if (profile === undefined) return config;
  const { name, aws, destinations } = written;
  const main = withVariables({ name, aws, destinations, vars: written.vars }, env);
  const own = valueAt(written, ['profiles', profile]);
  return withOwnSchemas(withOwnStack(config, main, profile, own), main, profile, own);
}
