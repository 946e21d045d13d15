import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../shared/base/errors.js';
import { valueAt } from '../../shared/base/tree.js';
import { type ConfigOutline, outlineConfig } from '../../shared/config/config.js';
import type { ProfileOptions } from '../../shared/config/environment.js';
import type { ConfigFile } from '../../shared/config/load.js';
import type { Release } from '../deploy/canary/template.js';
import { ownModule } from './esbuild-options.js';
import { type Bundles, bundleFunctions } from './functions.js';
import { refuseBeyondLimits } from './limits.js';
import { bundleRenderer } from './renderer.js';

/** All that the constructs need to know of a config, as plain JSON. */
export interface BuiltProject {
  file: string;
  outline: ConfigOutline;
  bundles: Bundles & { renderer?: string | undefined };
}

/** A project that is built already. `weir deploy` adds the rest, having copied the `${env:}` values. */
export interface Prepared {
  project: BuiltProject;
  release?: Release | undefined;
}

export type BuildRequest = ProfileOptions & { config?: string | undefined };

export type BuildOutcome = { project: BuiltProject } | { refusal: string };

export const OUTCOME_FILE = 'outcome.json';

export async function buildProject(config: ConfigFile, outdir: string): Promise<BuiltProject> {
  const { file, raw } = config;
  const outline = outlineConfig(raw, { file });
  if (!valueAt(raw, ['name'])) {
    throw new UsageError(`${file}: add a name, such as "name: shop". Without one, two projects would share a stack.`);
  }
  refuseBeyondLimits(file, outline);
  const renderer = await bundleRenderer(file, outline, outdir);
  return { file, outline, bundles: { ...(await bundleFunctions(config, outdir)), renderer } };
}

/** A constructor cannot wait for a config to be imported, so another process does it. */
export function buildProjectSync(request: BuildRequest, outdir: string): BuiltProject {
  mkdirSync(outdir, { recursive: true });
  const args = [ownModule('infra/bundle/project-process.js'), outdir, JSON.stringify(request)];
  execFileSync(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  const outcome: BuildOutcome = JSON.parse(readFileSync(join(outdir, OUTCOME_FILE), 'utf8'));
  if ('refusal' in outcome) throw new UsageError(outcome.refusal);
  return outcome.project;
}
