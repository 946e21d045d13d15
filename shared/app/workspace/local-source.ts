import type { Config } from '../../config/config.js';
import { loadSource, type SourceRuntime } from '../../engine/context/source-runtime.js';
import type { SourceConfig } from '../../sources/registry.js';
import { chooseSources } from './choose-sources.js';
import type { Workspace } from './workspace.js';

/**
 * For an operation that applies the rules in this process, even on a deployed store, and so needs the source's secrets
 * here.
 */
export async function localSource(
  workspace: Workspace,
  name: string,
): Promise<{ config: Config; runtime: SourceRuntime }> {
  const project = await workspace.project({ needsSecrets: true });
  const config = await project.resolve(chooseSources(project.outline, [name]));
  return { config, runtime: await loadSource(config.sources[name] as SourceConfig, config.redactor) };
}
