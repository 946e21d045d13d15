// A config between reading and resolving: its defaults are applied, and its secrets are still references.
import * as z from 'zod';
import { mapValues } from '../base/collections.js';
import type { HookValues } from '../base/options/source-options.js';
import { textOf } from '../base/options/values.js';
import { createRedactor, type Mask } from '../base/secrets/redactor.js';
import { formatRef, type SecretRef } from '../base/secrets/references.js';
import { isDeeperThan, isMapping, type KeyPath, type Mapping, mappingOf, overlap, valueAt } from '../base/tree.js';
import type { SourceConfig } from '../sources/registry.js';
import { awsOptions } from './aws.js';
import { withBaseUrl, withParentOrigins } from './base-url.js';
import {
  type DestinationConfig,
  destinationOptions,
  destinationProblems,
  isDestinationSecret,
  withSources,
  withStandInUrls,
} from './destinations.js';
import { suggest } from './nearest.js';
import { check, configError, type Problem, withWritten } from './problems.js';
import { expandSecrets, findSecrets } from './secrets.js';
import { applyDefaults, checkSource, defaultsAlone } from './source-config.js';
import { nameProblems, orphanProblems, parentProblems } from './source-names.js';

const DEEPEST = 64;

/** Values under these keys are not repeated in an error, since they may be credentials written in place. */
const PRIVATE_KEYS = new Set<PropertyKey>(['auth', 'tls', 'proxies', 'headers', 'secrets', 'notify']);

const valueName = z.string().regex(/^[\w-]+$/, 'a name is made of letters, digits, - and _');

export const head = z.strictObject({
  name: textOf('up to 32 letters, digits and hyphens, starting with a letter', (text) =>
    /^[a-z][a-z\d-]{0,31}$/i.test(text) ? text : undefined,
  ).default('weir'),
  aws: awsOptions.prefault({}),
  vars: z.record(valueName, z.unknown()).default({}),
  secrets: z.record(valueName, z.string().min(1)).default({}),
  // These keys are removed before the check. They are listed so that they can be suggested for a misspelling.
  defaults: z.unknown().optional(),
  profiles: z.unknown().optional(),
  sources: z
    .record(z.string(), z.unknown())
    .refine((sources) => Object.keys(sources).length > 0, 'add at least one source'),
  destinations: z.record(z.string(), destinationOptions).default({}),
});

export type Head = Pick<z.output<typeof head>, 'name' | 'aws'>;

export interface Use {
  path: KeyPath;
  ref: SecretRef;
}

export interface Draft {
  file: string;
  raw: Mapping;
  /** `raw` with `defaults` moved into the sources. */
  tree: Mapping;
  uses: Use[];
  /** The places of the variables that have no value. */
  unfilled: KeyPath[];
  problems: Problem[];
}

/** `$schema` is for editors, an `x-` key is a place for YAML anchors, and `null` is a heading with nothing under it. */
const isSetting = ([key, value]: [string, unknown]): boolean =>
  value !== null && key !== '$schema' && !key.startsWith('x-');

/** Checks `defaults` by itself, which finds a mistake even in a default that every source overrides. */
function defaultsProblems(defaults: unknown): Problem[] {
  const path = ['defaults'];
  const uses = findSecrets({ defaults });
  const isJudged = (problem: Problem): boolean =>
    problem.inName ||
    (valueAt({ defaults }, problem.path) !== null && !uses.some((use) => overlap(use.path, problem.path)));
  return check(defaultsAlone, defaults, path).problems.filter(isJudged);
}

/** Says why a `${var:}` is still there after `variables.ts` has filled in all that it could. */
function variableFault(name: string, vars: Mapping): string {
  if (!Object.hasOwn(vars, name)) return `there is no variable "${name}" in vars; ${suggest(name, Object.keys(vars))}`;
  const value = vars[name];
  if (value == null) return `\${var:${name}} has no value; give one in a profile, or with --var ${name}=VALUE`;
  if (Array.isArray(value) || isMapping(value)) return `\${var:${name}} is a list or a mapping, so it must stand alone`;
  return `for a variable, write \${var:${name}}`;
}

/** Refuses what the code that walks a config could not take. */
export function requireTree(raw: unknown, file: string): Mapping {
  if (!isMapping(raw)) throw configError(file, [{ path: [], message: 'expected a mapping that has `sources`' }]);
  if (isDeeperThan(raw, DEEPEST)) {
    throw configError(file, [{ path: [], message: `it nests deeper than ${DEEPEST} levels, or holds itself` }]);
  }
  return raw;
}

/** `selected` has had its profile and its variables applied, by `selection.ts`. */
export function draftConfig(selected: unknown, file: string): Draft {
  const raw = requireTree(selected, file);
  const { defaults = {}, profiles: _profiles, ...tree } = Object.fromEntries(Object.entries(raw).filter(isSetting));
  if (isMapping(tree.sources))
    tree.sources = withParentOrigins(mapValues(tree.sources, (own) => applyDefaults(mappingOf(defaults), own)));
  const found = findSecrets(tree);
  const variables = found.filter((use) => 'variable' in use);
  const problems = [
    ...variables.map(({ path, variable }) => ({
      path,
      message: variableFault(variable, mappingOf(tree.vars)),
      awaitsValue: valueAt(tree.vars, [variable]) === null,
    })),
    ...defaultsProblems(defaults),
    ...nameProblems(Object.keys(mappingOf(tree.sources))),
    ...found.flatMap((use) =>
      'mistake' in use
        ? [{ path: use.path, message: `for a secret, ${use.mistake}; for the text itself, start with $\${` }]
        : [],
    ),
  ];
  const unfilled = variables.map(({ path }) => path);
  return { file, raw, tree, uses: found.filter((use) => 'ref' in use), unfilled, problems };
}

/** Points a problem at the place where its value was written, which may be in `defaults`, and quotes that value. */
function locate({ raw }: Draft, problem: Problem): Problem {
  // One value may stand for a list of one.
  const path = problem.path.filter(
    (key, at) => key !== 0 || typeof valueAt(raw, problem.path.slice(0, at)) !== 'string',
  );
  const places = path[0] === 'sources' && path.length > 2 ? [path, ['defaults', ...path.slice(2)]] : [path];
  const place = places.find((candidate) => valueAt(raw, candidate) !== undefined) ?? path;
  const isPrivate =
    isDestinationSecret(place) || (place.at(-1) !== 'type' && place.some((key) => PRIVATE_KEYS.has(key)));
  return withWritten({ ...problem, path: place }, valueAt(raw, place), isPrivate);
}

export interface Inspection {
  head: Head;
  hookValues: HookValues;
  /** The config with the values of the known secrets filled in. */
  written: Mapping;
  /** The sources whose secrets were all known, and so could be checked in full. */
  sources: Record<string, SourceConfig>;
  /** A URL whose secrets were not known is a stand-in. */
  destinations: Record<string, DestinationConfig>;
}

/**
 * Throws every problem at once. A value is not judged while it holds a secret that `values` lacks, and if that value is
 * outside the sources, there is no result.
 */
export function tryInspect(
  draft: Draft,
  values: ReadonlyMap<string, string>,
  found: readonly Problem[],
): Inspection | undefined {
  const tree = mappingOf(expandSecrets(draft.tree, values));
  const written = mappingOf(tree.sources);
  const unread = draft.uses.filter(({ ref }) => !values.has(formatRef(ref)));
  const top = check(head, { ...tree, destinations: withStandInUrls(tree.destinations, unread) });
  const checked = Object.entries(written).map(([name, source]) => ({
    name,
    ...checkSource(name, withBaseUrl(source)),
  }));
  const parents = new Map(
    Object.entries(written).map(([name, source]) => {
      const { parent } = mappingOf(source);
      return [name, typeof parent === 'string' ? parent : undefined];
    }),
  );
  const unknown = [...unread.map(({ path }) => path), ...draft.unfilled];
  const isSure = ({ path, inName }: Problem): boolean => inName || !unknown.some((place) => overlap(place, path));
  const judged = [
    ...top.problems,
    ...checked.flatMap(({ problems }) => problems),
    ...parentProblems(parents),
    ...destinationProblems(tree.destinations, Object.keys(written)),
    ...orphanProblems(checked.flatMap(({ value }) => value ?? [])),
  ];
  const problems = [...draft.problems, ...judged.filter(isSure), ...found];
  if (problems.length > 0) {
    const { text } = createRedactor([...values].map(([label, value]): Mask => [value, label]));
    throw configError(
      draft.file,
      problems.map((problem) => locate(draft, { ...problem, message: text(problem.message) })),
    );
  }
  if (!top.value) return undefined;
  return {
    head: { name: top.value.name, aws: top.value.aws },
    hookValues: { vars: Object.freeze(top.value.vars), secrets: Object.freeze(top.value.secrets) },
    written,
    destinations: mapValues(top.value.destinations, (options, name) =>
      withSources(name, options, Object.keys(written)),
    ),
    sources: Object.fromEntries(checked.flatMap(({ name, value }) => (value ? [[name, value]] : []))),
  };
}

/** For a caller that has read every value outside the sources, or has a problem in `found` for each that it could not. */
export function inspect(draft: Draft, values: ReadonlyMap<string, string>, found: readonly Problem[]): Inspection {
  const inspection = tryInspect(draft, values, found);
  if (inspection) return inspection;
  throw configError(draft.file, [{ path: [], message: 'a key outside `sources` needs a secret that is not read yet' }]);
}
