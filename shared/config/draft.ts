// A config between reading and resolving: its defaults are applied, and its secrets are still references.
import * as z from 'zod';
import { mapValues } from '../base/collections.js';
import { textOf } from '../base/options/values.js';
import { createRedactor, type Mask } from '../base/secrets/redactor.js';
import { formatRef, type SecretRef } from '../base/secrets/references.js';
import { isDeeperThan, isMapping, type KeyPath, type Mapping, overlap, valueAt } from '../base/tree.js';
import type { SourceConfig } from '../sources/registry.js';
import { awsOptions } from './aws.js';
import { check, configError, type Problem, withWritten } from './problems.js';
import { expandSecrets, findSecrets } from './secrets.js';
import { applyDefaults, checkSource, defaultsAlone } from './source-config.js';
import { nameProblems, orphanProblems, parentProblems } from './source-names.js';

const DEEPEST = 64;

/** Values under these keys are not repeated in an error, since they may be credentials written in place. */
const PRIVATE_KEYS = new Set<PropertyKey>(['auth', 'proxies', 'headers']);

export const head = z.strictObject({
  name: textOf('up to 32 letters, digits and hyphens, starting with a letter', (text) =>
    /^[a-z][a-z\d-]{0,31}$/i.test(text) ? text : undefined,
  ).default('weir'),
  aws: awsOptions.prefault({}),
  // This key is removed before the check. It is listed so that it can be suggested for a misspelling.
  defaults: z.unknown().optional(),
  sources: z
    .record(z.string(), z.unknown())
    .refine((sources) => Object.keys(sources).length > 0, 'add at least one source'),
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
  problems: Problem[];
}

const mappingOf = (value: unknown): Mapping => (isMapping(value) ? value : {});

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

export function draftConfig(raw: unknown, file: string): Draft {
  if (!isMapping(raw)) throw configError(file, [{ path: [], message: 'expected a mapping that has `sources`' }]);
  if (isDeeperThan(raw, DEEPEST)) {
    throw configError(file, [{ path: [], message: `it nests deeper than ${DEEPEST} levels, or holds itself` }]);
  }
  const { defaults = {}, ...tree } = Object.fromEntries(Object.entries(raw).filter(isSetting));
  if (isMapping(tree.sources)) tree.sources = mapValues(tree.sources, (own) => applyDefaults(mappingOf(defaults), own));
  const found = findSecrets(tree);
  const problems = [
    ...defaultsProblems(defaults),
    ...nameProblems(Object.keys(mappingOf(tree.sources))),
    ...found.flatMap((use) =>
      'mistake' in use
        ? [{ path: use.path, message: `for a secret, ${use.mistake}; for the text itself, start with $\${` }]
        : [],
    ),
  ];
  return { file, raw, tree, uses: found.filter((use) => 'ref' in use), problems };
}

/** Points a problem at the place where its value was written, which may be in `defaults`, and quotes that value. */
function locate({ raw }: Draft, problem: Problem): Problem {
  // One value may stand for a list of one.
  const path = problem.path.filter(
    (key, at) => key !== 0 || typeof valueAt(raw, problem.path.slice(0, at)) !== 'string',
  );
  const places = path[0] === 'sources' && path.length > 2 ? [path, ['defaults', ...path.slice(2)]] : [path];
  const place = places.find((candidate) => valueAt(raw, candidate) !== undefined) ?? path;
  const isPrivate = place.at(-1) !== 'type' && place.some((key) => PRIVATE_KEYS.has(key));
  return withWritten({ ...problem, path: place }, valueAt(raw, place), isPrivate);
}

export interface Inspection {
  head: Head;
  /** The config with the values of the known secrets filled in. */
  written: Mapping;
  /** The sources whose secrets were all known, and so could be checked in full. */
  sources: Record<string, SourceConfig>;
}

/** Throws every problem at once. A value is not judged while it holds a secret that `values` lacks. */
export function inspect(draft: Draft, values: ReadonlyMap<string, string>, found: readonly Problem[]): Inspection {
  const tree = mappingOf(expandSecrets(draft.tree, values));
  const written = mappingOf(tree.sources);
  const top = check(head, tree);
  const checked = Object.entries(written).map(([name, source]) => ({ name, ...checkSource(name, source) }));
  const parents = new Map(
    Object.entries(written).map(([name, source]) => {
      const { parent } = mappingOf(source);
      return [name, typeof parent === 'string' ? parent : undefined];
    }),
  );
  const unknown = draft.uses.filter(({ ref }) => !values.has(formatRef(ref)));
  const isSure = ({ path, inName }: Problem): boolean => inName || !unknown.some((use) => overlap(use.path, path));
  const judged = [
    ...top.problems,
    ...checked.flatMap(({ problems }) => problems),
    ...parentProblems(parents),
    ...orphanProblems(checked.flatMap(({ value }) => value ?? [])),
  ];
  const problems = [...draft.problems, ...judged.filter(isSure), ...found];
  if (problems.length > 0 || !top.value) {
    const { text } = createRedactor([...values].map(([label, value]): Mask => [value, label]));
    throw configError(
      draft.file,
      problems.map((problem) => locate(draft, { ...problem, message: text(problem.message) })),
    );
  }
  return {
    head: { name: top.value.name, aws: top.value.aws },
    written,
    sources: Object.fromEntries(checked.flatMap(({ name, value }) => (value ? [[name, value]] : []))),
  };
}
