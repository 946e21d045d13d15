import type { Config } from '../shared/config/config.js';
import { loadSource, type SourceRuntime } from '../shared/engine/context/source-runtime.js';
import type { SourceConfig } from '../shared/sources/registry.js';
import { chooseSources } from './choose-sources.js';
import type { CommandContext } from './context.js';

/** For a command that applies the rules in this process, even with `--aws`, and so needs the source's secrets here. */
export async function localSource(
  context: CommandContext,
  name: string,
): Promise<{ config: Config; runtime: SourceRuntime }> {
  const project = await context.project({ needsSecrets: true });
  const config = await project.resolve(chooseSources(project.outline, [name]));
  return { config, runtime: await loadSource(config.sources[name] as SourceConfig, config.redactor) };
}
