// `responses`: what a status or a body means, for APIs that do not say it the usual way.
import { canonicalJson } from '../../base/records/fingerprint.js';
import { type JsonValue, textOf } from '../../base/records/json.js';
import { compilePath } from '../../base/records/path.js';
import type { ResponseTest } from './schema.js';

export interface Seen {
  status: number;
  text: string;
  /** Absent if the body did not parse. */
  body: JsonValue | undefined;
}

export interface Match<Rule> {
  rule: Rule;
  index: number;
  /** What the rule looked at. */
  said: string;
}

const BLANK = new Set(['null', 'false', '0', '', '[]', '{}']);

/** The first rule whose every test holds. A `path` with no other test holds if there is anything at it. */
export function ruleMatcher<Rule extends ResponseTest>(
  rules: readonly Rule[],
): (seen: Seen) => Match<Rule> | undefined {
  const paths = rules.map(({ path }) => (path === undefined ? undefined : compilePath(path)));
  return ({ status, text, body }) => {
    for (const [index, rule] of rules.entries()) {
      if (rule.status && !rule.status.includes(status)) continue;
      const path = paths[index];
      const value = path ? body && path.get(body) : text;
      if (value === undefined || (path && !body)) continue;
      const said = textOf(value);
      if (rule.equals !== undefined && canonicalJson(rule.equals) !== canonicalJson(value)) continue;
      if (rule.contains !== undefined && !said.toLowerCase().includes(rule.contains.toLowerCase())) continue;
      if (path && rule.equals === undefined && BLANK.has(said)) continue;
      return { rule, index, said };
    }
    return undefined;
  };
}
