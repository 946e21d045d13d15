import type { SecretLookup } from '../../base/secrets/references.js';
import { type Config, type ConfigOutline, outlineConfig, resolveConfig } from '../../config/config.js';
import { type ConfigFile, loadConfigFile, shortName } from '../../config/load.js';
import { savedCrawl } from './saved-crawl.js';

/** A config that is checked as far as it can be without its secrets. */
export interface Project extends ConfigFile {
  outline: ConfigOutline;
  lookup: SecretLookup;
  /** Reads the secrets of these sources, or of all. */
  resolve(only?: readonly string[]): Promise<Config>;
}

function localSecrets(region: string | undefined): SecretLookup {
  let fromAws: Promise<SecretLookup> | undefined;
  return async (ref) => {
    if (ref.kind === 'env') return process.env[ref.name];
    fromAws ??= import('../../store/backends/aws/secrets.js').then(({ awsSecrets }) => awsSecrets({ region }));
    return (await fromAws)(ref);
  };
}

/** If the caller needs secrets, an error about anything else names the unset variables too. */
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
  const lookup = localSecrets(outline.aws.region);
  const resolve: Project['resolve'] = (only) => resolveConfig(raw, { file: name, lookup, only, hookDigests });
  return { file, raw, hookDigests, outline, lookup, resolve };
}

/** `config` is a config, or the path of one. With neither, a crawl that was saved in `crawlDir` may stand in. */
export async function loadProject(
  config: object | string | undefined,
  { needsSecrets, crawlDir }: { needsSecrets: boolean; crawlDir: string | undefined },
): Promise<Project> {
  if (typeof config === 'object') return openProject({ file: 'config', raw: config }, needsSecrets);
  const saved = crawlDir && !config ? await savedCrawl(crawlDir) : undefined;
  return openProject(saved ?? (await loadConfigFile(config, process.cwd())), needsSecrets);
}
