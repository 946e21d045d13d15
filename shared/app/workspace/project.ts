import type { SecretLookup } from '../../base/secrets/references.js';
import {
  type Config,
  type ConfigOutline,
  type OutlineOptions,
  outlineConfig,
  resolveConfig,
} from '../../config/config.js';
import { type EnvReader, processEnv, type Selection } from '../../config/environment.js';
import { type ConfigFile, loadConfigFile, shortName } from '../../config/load.js';
import { selectConfig } from '../../config/selection.js';
import { savedCrawl } from './saved-crawl.js';

/** A config that is checked as far as it can be without its secrets. */
export interface Project extends ConfigFile {
  outline: ConfigOutline;
  lookup: SecretLookup;
  /** Reads the secrets of these sources and destinations, or of all. */
  resolve(only?: readonly string[], destinations?: readonly string[]): Promise<Config>;
}

function localSecrets(region: string | undefined, env: EnvReader): SecretLookup {
  let fromAws: Promise<SecretLookup> | undefined;
  return async (ref) => {
    if (ref.kind === 'env') return env(ref.name);
    fromAws ??= import('../../store/backends/aws/secrets.js').then(({ awsSecrets }) => awsSecrets({ region }));
    return (await fromAws)(ref);
  };
}

/** If the caller needs secrets, an error about anything else names the unset variables too. */
function outlineOf(raw: unknown, options: OutlineOptions, needsSecrets: boolean): ConfigOutline {
  try {
    return outlineConfig(raw, options);
  } catch (error) {
    if (needsSecrets) outlineConfig(raw, { ...options, withEnv: true });
    throw error;
  }
}

/** How a message names a config. A value that it speaks of may have been written in the profile. */
export function configName(file: string, profile: string | undefined): string {
  return shortName(file, process.cwd()) + (profile === undefined ? '' : ` (profile ${profile})`);
}

export function openProject(config: ConfigFile, needsSecrets = false): Project {
  const { file, raw, hookDigests, chosen, env = processEnv } = config;
  const name = configName(file, chosen?.choices.profile);
  const outline = outlineOf(raw, { file: name, env }, needsSecrets);
  const lookup = localSecrets(outline.aws.region, env);
  const resolve: Project['resolve'] = (only, destinations) =>
    resolveConfig(raw, { file: name, lookup, only, destinations, hookDigests });
  return { ...config, outline, lookup, resolve };
}

interface LoadOptions {
  needsSecrets: boolean;
  crawlDir: string | undefined;
  selection?: Selection | undefined;
}

/** `config` is a config, or the path of one. With neither, a crawl that was saved in `crawlDir` may stand in. */
export async function loadProject(
  config: object | string | undefined,
  { needsSecrets, crawlDir, selection }: LoadOptions,
): Promise<Project> {
  if (typeof config === 'object')
    return openProject({ file: 'config', ...selectConfig(config, 'config', selection) }, needsSecrets);
  const saved = crawlDir && !config ? await savedCrawl(crawlDir) : undefined;
  return openProject(saved ?? (await loadConfigFile(config, process.cwd(), selection)), needsSecrets);
}
