import { UsageError } from '../base/errors.js';
import type { SourceConfig } from '../sources/registry.js';
import { typeOf } from '../sources/registry.js';
import { suggest } from './nearest.js';
import type { Problem } from './problems.js';

/** A name goes into paths, table keys and the names of AWS resources as it stands. */
const SOURCE_NAME = /^[a-z\d][\w-]{0,63}$/i;

/** Windows has no files of these names, and JavaScript objects have the others already. */
const isReserved = (name: string): boolean => /^(con|prn|aux|nul|com\d|lpt\d)$/i.test(name) || name in Object.prototype;

export function nameProblems(names: readonly string[]): Problem[] {
  const firstSpelling = new Map(names.toReversed().map((name) => [name.toLowerCase(), name]));
  const faultOf = (name: string): string | undefined => {
    if (!SOURCE_NAME.test(name)) {
      return "a source's name is up to 64 letters, digits, - and _, and starts with a letter or a digit";
    }
    if (isReserved(name)) return 'this name is reserved; choose another';
    const twin = firstSpelling.get(name.toLowerCase());
    return twin === name
      ? undefined
      : `this differs from "${twin}" only in case, so on many disks they would share a folder`;
  };
  return names.flatMap((name) => {
    const message = faultOf(name);
    return message ? [{ path: ['sources', name], message, inName: true }] : [];
  });
}

/** `parents` has every source, with the `parent` that it names. */
export function parentProblems(parents: ReadonlyMap<string, string | undefined>): Problem[] {
  return [...parents].flatMap(([name, parent]): Problem[] => {
    if (parent === undefined) return [];
    const path = ['sources', name, 'parent'];
    if (!parents.has(parent)) {
      const others = [...parents.keys()].filter((other) => other !== name);
      return [{ path, message: `there is no source of this name; ${suggest(parent, others)}` }];
    }
    const line = new Set([name]);
    let next: string | undefined = parent;
    for (; next !== undefined && !line.has(next); next = parents.get(next)) line.add(next);
    return next === name
      ? [{ path, message: `a source cannot be its own ancestor: ${[...line, name].join(' -> ')}` }]
      : [];
  });
}

/**
 * A child source reads its parent's rows. If the parent dropped old rows, the child would take their records as
 * deleted.
 */
export function orphanProblems(sources: readonly SourceConfig[]): Problem[] {
  const dropping = new Set(sources.filter(({ retention }) => retention.shards !== undefined).map(({ name }) => name));
  return sources.flatMap((source): Problem[] => {
    const parent = typeOf(source).parent?.(source);
    if (!source.deletes || parent === undefined || !dropping.has(parent)) return [];
    const message = `needs every row of its parent "${parent}", which drops old ones by \`retention.shards\`; remove one of the two`;
    return [{ path: ['sources', source.name, 'deletes'], message }];
  });
}

export function noSuchSource(name: string, known: readonly string[]): UsageError {
  return new UsageError(`There is no source "${name}"; ${suggest(name, known)}`);
}
