import type * as z from 'zod';
import type { awsOptions } from './aws.js';
import type { SourceInput } from './source-config.js';

/** A config as it is written. */
export interface WeirConfig {
  /** Names the stack on AWS. */
  name?: string;
  /** Options for every source that does not set them itself. */
  defaults?: SourceInput;
  aws?: z.input<typeof awsOptions>;
  sources: Record<string, SourceInput>;
}

/** Gives an editor the types. The config is checked when it is loaded. */
export function defineConfig(config: WeirConfig): WeirConfig {
  return config;
}
