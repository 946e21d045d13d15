import { maskedStartOf, startOf } from '../../base/excerpt.js';
import { Failure, Skipped } from '../../base/failures.js';
import type { HttpResponse } from '../../base/http.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { fingerprinter } from '../../base/records/fingerprint.js';
import type { SourceRecord } from '../../base/records/identify.js';
import { isJsonObject, type JsonObject } from '../../base/records/json.js';
import type { Extraction, Rule } from '../../formats/html/page.js';
import type { RuleOptions } from '../../formats/html/schema.js';
import { tryParseHook } from '../parse-hook.js';
import { pathMatcher } from './globs.js';
import { LINK_FIELD, type SiteOptions } from './schema.js';
import { urlOfPage } from './starts.js';
import type { SiteData } from './task.js';

/** A rule with `detail`, as one rule for each of its two pages. The list's reads the link as a further field. */
interface ListRules {
  list: RuleOptions;
  detail: RuleOptions;
}

/** Turns what was read on a page into records with their default keys. `page` is its normalised URL. */
export interface PageRecords {
  readonly rules: readonly Rule[];
  readonly lists: readonly ListRules[];
  /** A detail's task has its own rule, whatever its path. */
  rulesFor(path: string, data?: SiteData): Rule[];
  /** Leaves out the records that a detail page is to complete. Throws the `empty` failure. */
  extracted(extractions: Extraction[], page: string, text: string): SourceRecord[];
  /** `undefined` if there is no `parse` hook, or it leaves this page to the rules. */
  hooked(response: HttpResponse & { text: string }, taskUrl: string, page: string): Promise<SourceRecord[] | undefined>;
}

export function pageRecords(config: SourceOptions & SiteOptions): PageRecords {
  const { key, ignore, extract } = config;
  const lists: ListRules[] = [];
  const matchers = extract?.map(({ match, detail, ...own }) => {
    const rule: RuleOptions = detail ? { ...own, fields: { ...own.fields, [LINK_FIELD]: detail.link } } : own;
    if (detail) lists.push({ list: rule, detail: { fields: detail.fields, allowEmpty: own.allowEmpty } });
    return { rule, fits: match ? pathMatcher(match) : () => true };
  });
  const isList = (rule: Rule): boolean => lists.some(({ list }) => list === rule);
  const fingerprint = fingerprinter(ignore);
  const oneOfMany = (value: JsonObject): SourceRecord => ({ value, key: key ? undefined : fingerprint(value) });

  return {
    rules: matchers ? [...matchers.map(({ rule }) => rule), ...lists.map(({ detail }) => detail)] : ['default'],
    lists,

    rulesFor(path, data) {
      if (data?.detail) {
        const rules = lists[data.detail.rule];
        // The config has lost the rule since the task was made.
        if (rules === undefined) throw new Skipped('outOfScope');
        return [rules.detail];
      }
      if (!matchers) return ['default'];
      const fitting = matchers.filter(({ fits }) => fits(path)).map(({ rule }) => rule);
      // Two records of the whole page would have the same key, so only the first such rule applies.
      const whole = fitting.find((rule) => rule.each === undefined);
      return fitting.filter((rule) => rule.each !== undefined || rule === whole);
    },

    extracted(extractions, page, text) {
      const missing = extractions.flatMap((extraction) => extraction.missing);
      if (missing.length > 0) throw emptyFailure(`the required field ${missing.join(', ')} has no value`, text);
      const records = extractions.flatMap(({ rule, records: values }) =>
        (isList(rule) ? [] : values).map((value) => {
          if (rule === 'default') return { value: { url: urlOfPage(page), ...value }, key: page };
          return rule.each === undefined ? { value, key: page } : oneOfMany(value);
        }),
      );
      const expected = extractions.some(({ rule }) => rule === 'default' || !rule.allowEmpty);
      if (expected && extractions.every((extraction) => extraction.records.length === 0))
        throw emptyFailure('a rule matches the page, but none of its fields has a value', text);
      return records;
    },

    async hooked(response, url, page) {
      const result = await tryParseHook(config, response, url);
      if (result === undefined) return undefined;
      if (result === null) return [];
      if (isJsonObject(result)) return [{ value: result, key: page }];
      if (Array.isArray(result) && result.every(isJsonObject)) return result.map(oneOfMany);
      throw new Failure('fatal', 'The parse hook must return an object, a list of objects, null or undefined.');
    },
  };
}

export function emptyFailure(reason: string, text: string): Failure {
  const lead = `The extraction is empty: ${reason}. The body starts: `;
  return new Failure('empty', lead + startOf(text), (mask) => mask(lead) + maskedStartOf(text, mask));
}
