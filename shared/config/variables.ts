// Fills in `${var:name}`, and the `${env:NAME}` references that are no secrets. What cannot be filled in stays as it is
// written: a secret is read later, and `draft.ts` reports a variable that has no value.
import { mapValues } from '../base/collections.js';
import { UsageError } from '../base/errors.js';
import { isMapping, leaves, type Mapping, mappingOf, mapStrings, valueAt } from '../base/tree.js';

/** By name, `null` for an environment variable that is not set, and the value of one that `vars` may take as text. */
export type KnownEnv = Readonly<Record<string, string | null>>;

const VARIABLE = /\$\$\{|\$\{var:([\w-]+)\}/g;
const ONLY_A_VARIABLE = /^\$\{var:([\w-]+)\}$/;
const ENVIRONMENT = /\$\$\{|\$\{env:([a-zA-Z_]\w*)(?::-([^${}]*))?\}/g;

/** Variables that are made of variables could otherwise fill the stack or the memory. */
const MOST_NESTED = 32;
const LARGEST_CHARS = 2 ** 20;

/** Makes a value from outside the config stand for itself, even if it looks like a reference. */
export function asLiteral(value: unknown): unknown {
  return mapStrings(value, (text) => text.replaceAll('${', () => '$${'));
}

/** The names in all the `${env:}` references of a tree, with or without a default. */
export function envNamesIn(tree: unknown): string[] {
  const texts = [...leaves(tree)].flatMap(({ value }) => (typeof value === 'string' ? value : []));
  return [...new Set(texts.flatMap((text) => [...text.matchAll(ENVIRONMENT)].flatMap(([, name]) => name ?? [])))];
}

/** An unset variable gives way to its default. A set one stays a reference, unless it is plain and stands in `vars`. */
function fillEnv(text: string, env: KnownEnv, isInVars: boolean): string {
  return text.replace(ENVIRONMENT, (whole, name: string | undefined, fallback: string | undefined) => {
    if (name === undefined) return whole;
    const value = valueAt(env, [name]);
    if (value === null && fallback !== undefined) return fallback;
    return isInVars && typeof value === 'string' ? String(asLiteral(value)) : `\${env:${name}}`;
  });
}

function sizeOf(value: unknown): number {
  return [...leaves(value)].reduce(
    (sum, leaf) => sum + 1 + (typeof leaf.value === 'string' ? leaf.value.length : 0),
    0,
  );
}

/** The config with its variables filled in, those of `vars` included. */
export function withVariables(config: Mapping, env: KnownEnv): Mapping {
  const declared = mappingOf(config.vars);
  const filled = new Map<string, unknown>();

  /** `within` are the variables whose values are being filled in, the outermost first. */
  function valueOfVariable(name: string, within: readonly string[]): unknown {
    if (filled.has(name)) return filled.get(name);
    const chain = [...within, name];
    if (within.includes(name)) throw new UsageError(`vars.${name}: it refers to itself: ${chain.join(' -> ')}`);
    if (chain.length > MOST_NESTED)
      throw new UsageError(`vars.${chain[0]}: variables nest ${MOST_NESTED} deep at most`);
    const value = fill(valueAt(declared, [name]), chain);
    if (sizeOf(value) > LARGEST_CHARS) throw new UsageError(`vars.${name}: a variable holds 1MB at most`);
    filled.set(name, value);
    return value;
  }

  function fill(node: unknown, within: readonly string[]): unknown {
    if (Array.isArray(node)) return node.map((item) => fill(item, within));
    if (isMapping(node)) return mapValues(node, (item) => fill(item, within));
    if (typeof node !== 'string') return node;
    // A variable that stands alone keeps its type.
    const alone = ONLY_A_VARIABLE.exec(node)?.[1];
    if (alone !== undefined) return valueOfVariable(alone, within) ?? node;
    const text = node.replace(VARIABLE, (whole, name: string | undefined) => {
      const value = name === undefined ? undefined : valueOfVariable(name, within);
      return value == null || Array.isArray(value) || isMapping(value) ? whole : String(value);
    });
    return fillEnv(text, env, within.length > 0);
  }

  return mapValues(config, (value, key) =>
    key === 'vars' && isMapping(value) ? mapValues(value, (_, name) => valueOfVariable(name, [])) : fill(value, []),
  );
}
