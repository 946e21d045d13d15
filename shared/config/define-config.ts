import type * as z from 'zod';
import type { awsOptions } from './aws.js';
import type { SourceInput } from './source-config.js';

/**
 * A config as it is written.
 *
 * @example
 * ```ts
 * import { openWeir, type WeirConfig } from '@weir-data/weir';
 *
 * const config: WeirConfig = { name: 'shop', sources: { pages: { type: 'site', start: 'https://example.com/' } } };
 * await openWeir({ config });
 * ```
 */
export interface WeirConfig {
  /** Names the stack on AWS. */
  name?: string;
  /** Options for every source that does not set them itself. */
  defaults?: SourceInput;
  /** Options of the deployed stack. */
  aws?: z.input<typeof awsOptions>;
  /** The sources, by name. */
  sources: Record<string, SourceInput>;
}

/**
 * Gives an editor the types. The config is checked when it is loaded.
 *
 * @example
 * ```ts
 * import { defineConfig } from '@weir-data/weir';
 *
 * export default defineConfig({ sources: { pages: { type: 'site', start: 'https://example.com/' } } });
 * ```
 */
export function defineConfig(config: WeirConfig): WeirConfig {
  return config;
}
