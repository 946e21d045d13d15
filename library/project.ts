import type { SecretLookup } from '../shared/base/secrets/references.js';
import { type Config, type ConfigOutline, outlineConfig, resolveConfig } from '../shared/config/config.js';
import { type ConfigFile, shortName } from '../shared/config/load.js';

/** A config that is checked as far as it can be without its secrets. */
export interface Project extends ConfigFile {
  outline: ConfigOutline;
  lookup: SecretLookup;
  /** Reads the secrets of these sources, or of all. */
  resolve(only?: readonly string[]): Promise<Config>;
}

function laptopSecrets(region: string | undefined): SecretLookup {
  let fromAws: Promise<SecretLookup> | undefined;
  return async (ref) => {
    if (ref.kind === 'env') return process.env[ref.name];
    fromAws ??= import('../shared/store/backends/aws/secrets.js').then(({ awsSecrets }) => awsSecrets({ region }));
    return (await fromAws)(ref);
  };
}

/** If the command needs secrets, an error about anything else names the unset variables too. */
function outlineOf(raw: unknown, file: string, needsSecrets: boolean): ConfigOutline {
  try {
    return outlineConfig(raw, { file });
  } catch (error) {
    if (needsSecrets) outlineConfig(raw, { file, withEnv: true });
    throw error;
  }
}

export function openProject({ file, raw, hookDigests }: ConfigFile, needsSecrets = false): Project {
  const name = shortName(file, process.cwd());
  const outline = outlineOf(raw, name, needsSecrets);
  const lookup = laptopSecrets(outline.aws.region);
  const resolve: Project['resolve'] = (only) => resolveConfig(raw, { file: name, lookup, only, hookDigests });
  return { file, raw, hookDigests, outline, lookup, resolve };
}
