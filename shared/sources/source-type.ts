// A source type is what `type:` names in a config. Its definition is loaded with every config, so it stays light, and
// `load` imports the code that reads responses only when a source of the type runs.
import type * as z from 'zod';
import type { HttpResponse } from '../base/http.js';
import type { SourceOptions } from '../base/options/source-options.js';
import type { EmptyField } from '../formats/html/explain.js';
import type { Source, TaskSpec } from './source.js';

/** What a type makes of the common keys that a config leaves out. */
export interface TypeDefaults {
  /** Whether robots.txt is obeyed. */
  robots?: boolean;
  /** Whether records that have no key are deleted once they are gone, since an edit would leave the old one behind. */
  deletesKeyless?: boolean;
}

/** Helps `weir preview` say why a response gave few records or none. */
export interface Explainer {
  explain(
    response: HttpResponse,
    hasRecords: boolean,
    task?: TaskSpec,
  ): Promise<{ empty: EmptyField[]; notes: string[] }>;
  /** The same source with no required field, which shows what a failing page does give. */
  lenient: Source;
}

export interface TypeFeatures {
  /** Each task is a web page: its newest response replaces all earlier ones, and its URL is its record's default key. */
  readsPages?: boolean;
  /** It takes URLs from `weir add`, so its sources have `pages`. */
  takesUrls?: boolean;
  /** It takes ids from `weir add`, so its sources have `addedId`. */
  takesIds?: boolean;
  /** It takes `--from` and `--to`. */
  backfills?: boolean;
}

/** `Options` are the type's own keys, once they are parsed. */
export interface TypeBehaviour<Options> extends TypeFeatures {
  /** Checks the rules that span several keys. */
  check?(options: Options, context: z.RefinementCtx): void;
  defaults?(options: Options & Pick<SourceOptions, 'key' | 'hooks'>): TypeDefaults;
  /** Fills in defaults that depend on other sources. `written` is the config's `sources`, not yet checked. */
  defaultsAmong?(options: Options, written: unknown): Partial<Options>;
  /** The URLs that the config names. Every source of that config may reach their hosts, even private ones. */
  urls(options: Options): readonly string[];
  /** Whether the source's `placeholders` has a value of this name, such as `each.shop`, for `transform.set`. */
  fills?(options: Options, name: string): boolean;
  /** The source whose records this one is made from. */
  parent?(options: Options): string | undefined;
  /** Whether a task's `data` holds copies of records' fields, which `weir erase` must remove. */
  copiesRecords?(data: unknown): boolean;
  /** What stays of such `data` when one of those records is erased. By default nothing does. */
  withoutCopies?(data: unknown): unknown;
  load(config: SourceOptions & Options): Promise<Source>;
  loadExplainer?(config: SourceOptions & Options): Promise<Explainer>;
}

export interface SourceTypeDefinition<Shape extends z.ZodRawShape> extends TypeBehaviour<z.output<z.ZodObject<Shape>>> {
  /** The type's own keys, `type` among them. The keys that every source has are added to these. */
  options: Shape;
}

/** Infers the types of a definition's functions from its `options`. */
export function defineSourceType<Shape extends z.ZodRawShape>(
  definition: SourceTypeDefinition<Shape>,
): SourceTypeDefinition<Shape> {
  return definition;
}
