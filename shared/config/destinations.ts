// The `destinations` of a config: the databases that follow the sources' commits.
import * as z from 'zod';
import { mapValues } from '../base/collections.js';
import { UsageError } from '../base/errors.js';
import { oneOrMore, textOf } from '../base/options/values.js';
import { tableNameOf } from '../base/sql-names.js';
import { isMapping, type KeyPath } from '../base/tree.js';
import { suggest } from './nearest.js';
import type { Problem } from './problems.js';

const common = {
  sources: oneOrMore(z.string())
    .optional()
    .describe('The sources to load, each into a table of its name. By default, all.'),
  schema: textOf('up to 63 lower-case letters, digits and underscores, such as raw', (text) =>
    /^(?!pg_)[a-z_][a-z\d_]{0,62}$/.test(text) ? text : undefined,
  )
    .optional()
    .describe("The schema of the tables, which is created if need be. By default, the database's own."),
  mode: z.enum(['latest', 'history']).default('latest').describe('One row for each live key, or every row.'),
  flatten: z.boolean().default(true).describe('Make columns of nested objects, and tables of lists of objects.'),
  schemaChanges: z
    .enum(['evolve', 'refuse'])
    .default('evolve')
    .describe('Whether a new field or type changes the table, or stops the load.'),
};

export const destinationOptions = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('postgres'),
    url: textOf('a URL such as postgres://user:password@host:5432/database', (text) =>
      /^postgres(ql)?:\/\//.test(text.trim()) ? text.trim() : undefined,
    ).describe('The connection URL. It is a credential.'),
    ca: z
      .string()
      .optional()
      .describe("The certificate, in PEM, of the authority that signed the server's, if that is a private one."),
    ...common,
  }),
  z.strictObject({
    type: z.literal('duckdb'),
    path: textOf("a file's path, such as shop.duckdb", (text) =>
      text.trim() === '' || /^(:memory:|[a-z]{2,}:)/i.test(text) ? undefined : text,
    ).describe("The database file, from the config's folder."),
    ...common,
  }),
]);

type Options = z.output<typeof destinationOptions>;

export type DestinationConfig = Options & { name: string; sources: string[] };

/** A destination without its secrets. */
export type DestinationOutline = Pick<DestinationConfig, 'name' | 'type' | keyof typeof common>;

/** A Lambda has no disk that lasts, so a stack leaves a DuckDB file to `weir load` on a laptop. */
export const isLoadedByStack = ({ type }: Pick<DestinationOutline, 'type'>): boolean => type !== 'duckdb';

/** The names of the destinations that take this source. On AWS, those are only the ones that the stack loads. */
export function destinationsOf(all: Record<string, DestinationOutline>, source: string, isAws: boolean): string[] {
  return Object.values(all)
    .filter((destination) => destination.sources.includes(source) && (!isAws || isLoadedByStack(destination)))
    .map(({ name }) => name);
}

/** Whether this key of a config is for connecting to a destination, and so is read only by what connects. */
export const isDestinationSecret = (path: KeyPath): boolean =>
  path[0] === 'destinations' && (path[2] === 'url' || path[2] === 'ca');

/** Lets the rest of a destination be checked while its URL holds one of these references, whose values are unknown. */
export function withStandInUrls(written: unknown, unknown: readonly { path: KeyPath }[]): unknown {
  if (!isMapping(written)) return written;
  const names = unknown.filter(({ path }) => isDestinationSecret(path) && path[2] === 'url').map(({ path }) => path[1]);
  return mapValues(written, (options, name) =>
    names.includes(name) && isMapping(options) ? { ...options, url: 'postgres://' } : options,
  );
}

export function withSources(name: string, options: Options, all: readonly string[]): DestinationConfig {
  return { ...options, name, sources: [...new Set(options.sources ?? all)] };
}

export function outlineOfDestination(destination: DestinationConfig): DestinationOutline {
  const { name, type, sources, schema, mode, flatten, schemaChanges } = destination;
  return { name, type, sources, schema, mode, flatten, schemaChanges };
}

function sourceProblems(path: KeyPath, chosen: readonly string[], all: readonly string[]): Problem[] {
  const byTable = new Map<string, string>();
  return chosen.flatMap((source, at): Problem[] => {
    if (!all.includes(source))
      return [{ path: [...path, 'sources', at], message: `there is no source of this name; ${suggest(source, all)}` }];
    const table = tableNameOf(source);
    const twin = byTable.get(table) ?? source;
    byTable.set(table, twin);
    const message = `"${twin}" and "${source}" would share the table ${table}; rename one, or leave it out of \`sources\``;
    return twin === source ? [] : [{ path, message, inName: true }];
  });
}

/** What the schema cannot check. `written` is the `destinations` key as it stands in the config. */
export function destinationProblems(written: unknown, sources: readonly string[]): Problem[] {
  return Object.entries(isMapping(written) ? written : {}).flatMap(([name, options]): Problem[] => {
    const path = ['destinations', name];
    if (!/^[a-z\d][\w-]{0,63}$/i.test(name) || name in Object.prototype) {
      const message = "a destination's name is up to 64 letters, digits, - and _, and starts with a letter or a digit";
      return [{ path, message, inName: true }];
    }
    const chosen = common.sources.safeParse(isMapping(options) ? options.sources : undefined);
    return chosen.success ? sourceProblems(path, chosen.data ?? sources, sources) : [];
  });
}

/** The named destinations, or all if none is named. With `sources`, only those that take one of them. */
export function chooseDestinations(
  destinations: Record<string, DestinationOutline>,
  names: readonly string[],
  sources?: readonly string[],
): string[] {
  const known = Object.keys(destinations);
  for (const name of names.filter((name) => !known.includes(name))) {
    const hint = known.length > 0 ? suggest(name, known) : 'the config has no `destinations`';
    throw new UsageError(`There is no destination "${name}"; ${hint}`);
  }
  return [...new Set(names.length > 0 ? names : known)].filter(
    (name) => sources === undefined || destinations[name]?.sources.some((source) => sources.includes(source)),
  );
}
