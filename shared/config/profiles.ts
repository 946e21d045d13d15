// A profile is a part of a config that is merged over the rest. It keeps its data apart from the main config's: in a
// store of its own on a laptop, in a stack of its own on AWS, and in a schema of its own in a destination.
import { mapValues } from '../base/collections.js';
import { isMapping, type Mapping, mappingOf, valueAt } from '../base/tree.js';
import { withDefaults } from './defaults.js';

/** `null` stays in the result, where it takes away the value of `defaults` as well. */
function mergeSource(base: unknown, own: unknown): unknown {
  if (!isMapping(base) || !isMapping(own) || (own.type && base.type && own.type !== base.type)) return own;
  const removed = Object.entries(own).filter(([, value]) => value === null);
  return { ...withDefaults(base, own), ...Object.fromEntries(removed) };
}

/** For sources and for destinations. `null` leaves one out. */
function mergeByName(base: Mapping, own: Mapping): Mapping {
  const merged = Object.entries(own).map(([name, source]) => [name, mergeSource(valueAt(base, [name]), source)]);
  const all = Object.entries({ ...base, ...Object.fromEntries(merged) });
  return Object.fromEntries(all.filter(([name]) => valueAt(own, [name]) !== null));
}

const replaceEach = (base: Mapping, own: Mapping): Mapping => ({ ...base, ...own });

/** The top-level keys that do not merge as a source's keys merge with `defaults`. */
const MERGES = {
  vars: replaceEach,
  secrets: replaceEach,
  defaults: withDefaults,
  sources: mergeByName,
  destinations: mergeByName,
};

/** The config with this profile merged over it, and without its `profiles`. */
export function withProfile({ profiles, ...base }: Mapping, name: string | undefined): Mapping {
  if (name === undefined) return base;
  // In YAML, a heading with nothing under it is null.
  const headings = Object.entries(mappingOf(valueAt(profiles, [name]))).filter(([, value]) => value !== null);
  const own = Object.fromEntries(headings);
  const merged = withDefaults(base, own);
  for (const [key, merge] of Object.entries(MERGES)) {
    if (isMapping(base[key]) && isMapping(own[key])) merged[key] = merge(base[key], own[key]);
  }
  return merged;
}

function isMainStack(config: Mapping, main: Mapping): boolean {
  const stageOf = (tree: Mapping): unknown => valueAt(tree, ['aws', 'stage']) ?? 'prod';
  return config.name === main.name && stageOf(config) === stageOf(main);
}

/**
 * Gives a profile the stage and the folder of `aws.bucket` that keep it from deploying over the main config, unless it
 * has chosen its own. `config` and `main` have their variables filled in, and `profile` is as it was written.
 */
export function withOwnStack(config: Mapping, main: Mapping, name: string, profile: unknown): Mapping {
  if (config.aws != null && !isMapping(config.aws)) return config;
  const [aws, mainAws] = [{ ...mappingOf(config.aws) }, mappingOf(main.aws)];
  const isInherited = (key: string): boolean =>
    valueAt(profile, ['aws', key]) === undefined && aws[key] === mainAws[key];
  if (isInherited('stage')) aws.stage = name.replaceAll('_', '-');
  if (
    !isMainStack({ ...config, aws }, main) &&
    aws.bucket !== undefined &&
    aws.bucket === mainAws.bucket &&
    isInherited('prefix')
  ) {
    aws.prefix = `${String(aws.prefix ?? '').replace(/([^/])$/, '$1/')}profiles/${name}/`;
  }
  return { ...config, aws };
}

/** Keeps a profile's rows out of the main config's tables, where it has not chosen another database or a schema. */
export function withOwnSchemas(config: Mapping, main: Mapping, name: string, profile: unknown): Mapping {
  if (!isMapping(config.destinations) || isMainStack(config, main)) return config;
  const destinations = mapValues(config.destinations, (own, id) => {
    const isAsInMain = (key: string): boolean => valueAt(own, [key]) === valueAt(main, ['destinations', id, key]);
    const isShared = ['type', 'url', 'path', 'schema'].every(isAsInMain);
    if (!isMapping(own) || !isShared || valueAt(profile, ['destinations', id, 'schema']) !== undefined) return own;
    return { ...own, schema: `${own.schema ?? 'weir'}_${name.toLowerCase().replaceAll('-', '_')}` };
  });
  return { ...config, destinations };
}
