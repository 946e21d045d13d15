import type { TaskSpec } from '../source.js';

/** What a site's task carries. Nearly every task is a link on a start URL's own origin, and carries nothing. */
export interface SiteData {
  /** Without it, a page that a link or a sitemap led to. A `guess` is a /sitemap.xml that nothing named.
   * A `stray` is an entry of a sitemap that lists only another origin, asked for to see whether it redirects. */
  kind?: 'start' | 'added' | 'enqueued' | 'robots' | 'sitemap' | 'guess' | 'stray' | 'detail';
  /** The origin that a start URL redirected to. It is in scope for every page that is found from that URL. */
  origin?: string | undefined;
  /** How many files, such as robots.txt or an index, led to this sitemap. Absent if the config names the sitemap. */
  level?: number;
  /** The site's old origin, which a sitemap still lists. Its pages count where they redirect into scope. */
  formerOrigin?: string;
  /** For a `guess`: robots.txt named sitemaps before, and names none now. */
  replacesNamed?: boolean;
  /** For a `stray`, the sitemap that listed it. */
  sitemap?: string;
  /** For a `start` that is posted, the encoded form. */
  form?: string;
  detail?: DetailData;
}

/** What a detail's task carries from its list. */
export interface DetailData {
  /** The list's identity. */
  list: string;
  /** Which of the rules with `detail` made it, and a digest of how that rule then read the list. */
  rule: number;
  digest: string;
  /** The list's half of each record that links here, as a JSON array, which keeps every digit. */
  cards: string;
  /** The task also stands for the list's plain link to the page, and so follows the page's links. */
  follows?: true | undefined;
}

export type SiteTask = TaskSpec<SiteData>;

export type Counts = Record<string, number>;

export function count(counts: Counts, outcome: string, times = 1): void {
  if (times > 0) counts[outcome] = (counts[outcome] ?? 0) + times;
}
