import type * as z from 'zod';
import type { awsOptions } from './aws.js';
import type { destinationOptions } from './destinations.js';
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
  /** Plain values, for `${var:name}` and for hooks. One that is `null` must come from a profile or from `--var`. */
  vars?: Record<string, unknown>;
  /** References to secrets, such as `${env:KEY}`, for hooks. Their values are masked everywhere. */
  secrets?: Record<string, string>;
  /** By name, parts of a config that `--profile` merges over the rest. `null` leaves a source out. */
  profiles?: Record<
    string,
    Omit<WeirConfig, 'profiles' | 'sources'> & { sources?: Record<string, SourceInput | null> }
  >;
  /** Options for every source that does not set them itself. */
  defaults?: SourceInput;
  /** Options of the deployed stack. */
  aws?: z.input<typeof awsOptions>;
  /** The sources, by name. */
  sources: Record<string, SourceInput>;
  /** The databases that are loaded with the sources' rows, by name. */
  destinations?: Record<string, z.input<typeof destinationOptions>>;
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
