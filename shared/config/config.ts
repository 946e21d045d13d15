// Checks a config in two stages: `outlineConfig` as far as it can without secrets, and `resolveConfig` with them.

import * as z from 'zod';
import { mapValues } from '../base/collections.js';
import { digest } from '../base/digest.js';
import { messageOf } from '../base/errors.js';
import type { Notify } from '../base/options/notify.js';
import type {
  HealthLimits,
  HookValues,
  Redactor,
  Retention,
  Schedule,
  ShardOptions,
  SourceOptions,
} from '../base/options/source-options.js';
import { canonicalJson } from '../base/records/fingerprint.js';
import { toJson } from '../base/records/json.js';
import { formatRef, type SecretLookup, type SecretRef } from '../base/secrets/references.js';
import { valueAt } from '../base/tree.js';
import type { SourceConfig, SourceType } from '../sources/registry.js';
import { typeOf } from '../sources/registry.js';
import type { AwsOptions } from './aws.js';
import { commonOptions } from './common.js';
import { configRedactor } from './credential-masks.js';
import {
  type DestinationConfig,
  type DestinationOutline,
  isDestinationSecret,
  outlineOfDestination,
} from './destinations.js';
import { draftConfig, inspect, type Use } from './draft.js';
import { type EnvReader, processEnv } from './environment.js';
import type { Problem } from './problems.js';
import { sourceType } from './source-config.js';

export interface Config {
  name: string;
  aws: AwsOptions;
  sources: Record<string, SourceConfig & { notify?: Notify | undefined }>;
  destinations: Record<string, DestinationConfig>;
  redactor: Redactor;
  /** Masks the destinations' credentials. They are sent to no source, so a record that spells one must keep it. */
  destinationRedactor: Pick<Redactor, 'text'>;
}

export interface SourceOutline {
  name: string;
  type: SourceType;
  schedule?: Schedule | undefined;
  timeZone: string;
  timeout: number;
  shards: ShardOptions;
  retention: Retention;
  backlog: SourceOptions['backlog'];
  health: HealthLimits;
  parent?: string | undefined;
  /** Set if the source renders: whether Weir starts a browser of its own, or connects to one. */
  browser?: 'own' | 'endpoint' | undefined;
  /** Set if the source has `notify`, which is itself left out because its URL is a secret. */
  notifies?: true | undefined;
}

/**
 * The parts of a config that are known without reading a secret: enough for a stack, and for commands that fetch
 * nothing.
 */
export interface ConfigOutline {
  name: string;
  aws: AwsOptions;
  sources: Record<string, SourceOutline>;
  destinations: Record<string, DestinationOutline>;
  /** The secrets that the config refers to, each listed once. */
  secrets: SecretRef[];
}

const sourceOutline = z.object({
  type: sourceType,
  schedule: commonOptions.schedule,
  timeZone: commonOptions.timeZone,
  timeout: commonOptions.timeout,
  shards: commonOptions.shards,
  retention: commonOptions.retention,
  backlog: commonOptions.backlog,
  health: commonOptions.health,
  parent: z.string().optional(),
});

/** `render` is not part of the outline, since its endpoint may hold a secret. */
function browserOf(source: unknown): Pick<SourceOutline, 'browser'> {
  if (!valueAt(source, ['render'])) return {};
  return { browser: valueAt(source, ['render', 'endpoint']) ? 'endpoint' : 'own' };
}

/** The references that `vars` and `secrets` hold. They are read along with those of any source. */
const isForHooks = ({ path }: Use): boolean => path[0] === 'vars' || path[0] === 'secrets';

/**
 * The outline ends up in a CloudFormation template, so a variable in it is treated as a setting and not as a secret.
 */
const isInOutline = (use: Use): boolean =>
  !isForHooks(use) &&
  !isDestinationSecret(use.path) &&
  (use.path[0] !== 'sources' || String(use.path[2]) in sourceOutline.shape);

const distinctRefs = (uses: readonly Use[]): SecretRef[] => [
  ...new Map(uses.map(({ ref }) => [formatRef(ref), ref])).values(),
];

const MISSING = { env: 'is not set', ssm: 'is not in Parameter Store', secret: 'is not in Secrets Manager' };

type Answer = { ref: SecretRef; value?: string | undefined; failure?: string };

/** An empty value counts as none: that is what a CI system gives for a secret that it does not have. */
function sortAnswers(
  answers: readonly Answer[],
  uses: readonly Use[],
): { values: Map<string, string>; problems: Problem[] } {
  const values = new Map(answers.flatMap(({ ref, value }) => (value ? [[formatRef(ref), value] as const] : [])));
  const problems = answers.flatMap(({ ref, value, failure }) => {
    if (value) return [];
    const message = `${formatRef(ref)} ${failure ?? (value === '' ? 'is empty' : MISSING[ref.kind])}`;
    return uses.filter((use) => formatRef(use.ref) === formatRef(ref)).map(({ path }) => ({ path, message }));
  });
  return { values, problems };
}

const misplaced = (uses: readonly Use[]): Problem[] =>
  uses
    .filter((use) => use.ref.kind !== 'env' && isInOutline(use))
    .map(({ path }) => ({ path, message: 'this is needed before secrets are read; write it out, or use ${env:NAME}' }));

export interface OutlineOptions {
  /** The config's file name, for error messages. */
  file: string;
  /** Also check the values of all `${env:}` references, and not just those that the outline needs. */
  withEnv?: boolean;
  /** Reads `${env:}` values. By default they are the process's. */
  env?: EnvReader | undefined;
}

/** Checks the config as far as it can be with no secret's value. */
export function outlineConfig(raw: unknown, { file, withEnv, env = processEnv }: OutlineOptions): ConfigOutline {
  const draft = draftConfig(raw, file);
  const settings = draft.uses.filter((use) => use.ref.kind === 'env' && (withEnv || isInOutline(use)));
  const answers = distinctRefs(settings).map((ref) => ({ ref, value: env(ref.name) }));
  const { values, problems } = sortAnswers(answers, settings);
  const { head, written, destinations } = inspect(draft, values, [...misplaced(draft.uses), ...problems]);
  const sources = mapValues(written, (source, name) => ({
    name,
    ...sourceOutline.parse(source),
    ...browserOf(source),
    ...(valueAt(source, ['notify']) ? { notifies: true as const } : {}),
  }));
  return {
    ...head,
    sources,
    destinations: mapValues(destinations, outlineOfDestination),
    secrets: distinctRefs(draft.uses),
  };
}

export interface ResolveOptions {
  /** The config's file name, for error messages. */
  file: string;
  lookup: SecretLookup;
  /** The sources wanted, if not all. The others are checked, but their secrets are not read. */
  only?: readonly string[] | undefined;
  /** The destinations wanted. By default all, or none if `only` is given. */
  destinations?: readonly string[] | undefined;
  /** As in `ConfigFile`. Without these digests, a change to hooks is noticed only in the hook functions' own text. */
  hookDigests?: Record<string, string> | undefined;
}

export async function resolveConfig(raw: unknown, options: ResolveOptions): Promise<Config> {
  const { file, lookup, only, hookDigests } = options;
  const draft = draftConfig(raw, file);
  const isWanted = (name: PropertyKey | undefined): boolean => only?.includes(String(name)) ?? true;
  const isLoaded = (name: PropertyKey | undefined): boolean => options.destinations?.includes(String(name)) ?? !only;
  function isRead(use: Use): boolean {
    if (isDestinationSecret(use.path)) return isLoaded(use.path[1]);
    return isForHooks(use) ? only?.length !== 0 : isWanted(use.path[1]);
  }
  const uses = draft.uses.filter((use) => (isInOutline(use) ? use.ref.kind === 'env' : isRead(use)));
  const answers = await Promise.all(distinctRefs(uses).map((ref) => ask(lookup, ref)));
  const { values, problems } = sortAnswers(answers, uses);
  const inspection = inspect(draft, values, [...misplaced(draft.uses), ...problems]);
  const sources = Object.entries(inspection.sources).filter(([name]) => isWanted(name));
  const written = (name: string): unknown => valueAt(draft.tree, ['sources', name]);
  const redactor = configRedactor({
    tree: {
      ...draft.tree,
      destinations: undefined,
      sources: Object.fromEntries(sources.map(([name]) => [name, written(name)])),
    },
    sources: sources.map(([, source]) => source),
    refs: distinctRefs(uses.filter((use) => !isInOutline(use) && !isDestinationSecret(use.path))),
    values,
  });
  const destinationRedactor = configRedactor({
    tree: { destinations: draft.tree.destinations },
    sources: [],
    refs: distinctRefs(uses.filter((use) => isDestinationSecret(use.path))),
    values,
  });
  const resolved = mapValues(Object.fromEntries(sources), (source, name) =>
    withHookInputs(withDefaultsAmong(source, inspection.written), {
      bundleDigest: hookDigests?.[name],
      hookValues: inspection.hookValues,
      writtenVars: draft.tree.vars,
    }),
  );
  const destinations = Object.fromEntries(Object.entries(inspection.destinations).filter(([name]) => isLoaded(name)));
  return { ...inspection.head, sources: resolved, destinations, redactor, destinationRedactor };
}

function withDefaultsAmong(source: SourceConfig, written: unknown): SourceConfig {
  return { ...source, ...typeOf(source).defaultsAmong?.(source, written) } as SourceConfig;
}

interface HookInputs {
  bundleDigest: string | undefined;
  hookValues: HookValues;
  /** With any secret still a reference, since a new credential changes no record. */
  writtenVars: unknown;
}

function withHookInputs(source: SourceConfig, { bundleDigest, hookValues, writtenVars }: HookInputs): SourceConfig {
  const hooks = Object.entries(source.hooks).filter(([, hook]) => hook !== undefined);
  if (hooks.length === 0) return source;
  // The bundle has the hooks' text too, and without the comments.
  const used = bundleDigest ?? hooks.map(([name, hook]) => `${name} ${hook}`).join('\n');
  const vars = writtenVars === undefined ? '' : canonicalJson(toJson(writtenVars));
  return { ...source, hookValues, hooksDigest: digest(used + vars).slice(0, 10) };
}

async function ask(lookup: SecretLookup, ref: SecretRef): Promise<Answer> {
  try {
    return { ref, value: await lookup(ref) };
  } catch (error) {
    return { ref, failure: `could not be read: ${messageOf(error)}` };
  }
}
