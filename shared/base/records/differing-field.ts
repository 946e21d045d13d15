import { canonicalJson } from './fingerprint.js';
import { isJsonObject, type JsonObject, type JsonValue } from './json.js';

const MAX_DEPTH = 4;

/** The path of the first field in which two records differ, other than those that are to be ignored. */
export function differingField(a: JsonObject, b: JsonObject, ignore: readonly string[]): string | undefined {
  function within(left: JsonObject, right: JsonObject, steps: string[]): string | undefined {
    for (const name of new Set([...Object.keys(left), ...Object.keys(right)])) {
      const [x, y]: [JsonValue, JsonValue] = [left[name] ?? null, right[name] ?? null];
      const path = [...steps, name];
      if (ignore.includes(path.join('.')) || canonicalJson(x) === canonicalJson(y)) continue;
      const goesDeeper = isJsonObject(x) && isJsonObject(y) && path.length < MAX_DEPTH;
      const found = goesDeeper ? within(x, y, path) : path.join('.');
      if (found !== undefined) return found;
    }
    return undefined;
  }
  return within(a, b, []);
}
