import type { Element } from 'domhandler';
import type { JsonValue } from '../../base/records/json.js';
import type { ResolveUrl } from './resolve-url.js';
import type { Tree } from './tree.js';

/** A page being read, and what has gone amiss on it so far. */
export interface PageState {
  tree: Tree;
  resolve: ResolveUrl;
  /** Counts the characters that are taken from the page, and throws once they are too many. */
  give(characters: number): void;
  /** Whether the source's `markdown.exclude` names an element. */
  excludes?: ((element: Element) => boolean) | undefined;
  /** The names of the required fields that have no value. */
  missing: Set<string>;
  /** How many values did not fit their type. */
  unreadable: number;
}

/** An element, a value within JSON, or text that an XPath gave. */
export type Match = Element | { json: JsonValue } | { text: string };

/** What a field is looked for in. `undefined` is the whole page. */
export type Scope = Match | undefined;
