// Doubts about a site: walls that answer in a page's place, start pages and sitemaps.
import { counted } from '../display.js';
import type { Catalogue, Reader } from './wording.js';

export interface At {
  url: string;
}

const accept = ({ source, weir }: Reader): string => weir('run', source, '--accept');

export interface AtSitePage extends At {
  isStart?: boolean | undefined;
}

/** Says how to do without a page, with the very pattern that leaves it out. */
function leaveOut({ url, isStart }: AtSitePage): string {
  if (isStart) return 'To do without the page, take it out of `start`';
  const pattern = url.replace(/^\w+:\/\/[^/]*/, '').replace(/[*[\]{}\\]+/g, '*');
  return `To do without the page, add ${JSON.stringify(pattern)} to \`follow.exclude\``;
}

export const SITE_DOUBTS = {
  challenge: ({ url, sign }: At & { sign: string }) => ({
    message: `A bot challenge answered in place of ${url}: ${sign}.`,
    remedy: "Lower `rate`, or ask the site's owner to let Weir in. If that answer is the page, set `blocked: false`.",
  }),

  'sign-in': ({ url, at, isStart }: AtSitePage & { at?: string | undefined }) => ({
    message: `${url} was a page, and now ${at ? `redirects to a sign-in page, ${at}` : 'answers with a sign-in page'}.`,
    remedy: `Give the source an \`auth\` or \`headers\` that sign it in. ${leaveOut({ url, isStart })}.`,
  }),

  shell: ({ url, isStart }: AtSitePage) => ({
    message: `${url} is an empty shell: it has scripts, and no text of its own.`,
    remedy:
      'It needs a browser (`render`), or a `json` field for the data that it embeds. ' +
      `${leaveOut({ url, isStart })}; to keep it as it is, set \`blocked: false\`.`,
  }),

  /** `cause` names a request of the page's that failed. */
  'still-a-shell': ({ url, isStart, cause }: AtSitePage & { cause?: string | undefined }) => ({
    message: `${url} has no text even after it was rendered${cause ? `, and ${cause}` : ''}.`,
    remedy: `If it fills late, set \`render.waitFor\`. ${leaveOut({ url, isStart })}.`,
  }),

  /** Without `answer`, the answer is HTML with nothing in it. */
  'not-a-page': ({ url, answer, isStart }: AtSitePage & { answer?: string }, reader: Reader) => ({
    message: `${url} was a page, and now answers with ${answer ?? 'an empty body'}.`,
    remedy:
      `Run ${reader.weir('run', reader.source)} once the page is back. ` +
      (answer ? `If it is gone for good, run ${accept(reader)}.` : `${leaveOut({ url, isStart })}.`),
  }),

  'repeated-text': ({ url, pages, excerpt }: At & { pages: number; excerpt: string }, reader: Reader) => ({
    message: `${pages} pages that differed before, such as ${url}, now have one and the same text: ${JSON.stringify(excerpt)}.`,
    remedy: `If they really have, run ${accept(reader)}.`,
  }),

  blocked: ({ url, rule }: At & { rule: string }, { source, weir }: Reader) => ({
    message: `The answer for ${url} fits the \`blocked\` rule ${rule}.`,
    remedy: `Run ${weir('run', source)} once the site lets Weir in. If that answer is the page, narrow the rule.`,
  }),

  'start-leads-nowhere': ({ url, links }: At & { links: number }, reader: Reader) => ({
    message: `The start page ${url} led to ${counted(links, 'page')}, and now leads to none.`,
    remedy: `Look at it with ${reader.weir('preview', reader.source)}. If that is right, run ${accept(reader)}.`,
  }),

  'file-missing': ({ url, file, reason, records }: At & { file: string; reason: string; records: number }) => ({
    message: `For want of a file, ${url} gave ${counted(records, 'record')} too few. The first such file is ${file}: ${reason}.`,
    remedy:
      'Each run asks for it again. To take `null` for a file that is gone or forbidden, give its field `allowMissing: true`.',
  }),

  'sitemap-unreadable': ({ url, entries }: At & { entries: number }, reader: Reader) => ({
    message: `The sitemap ${url} has no URL that can be read in ${entries} of its entries.`,
    remedy: `To do without those entries, run ${accept(reader)}.`,
  }),

  'sitemap-gone': (
    { url, status, replacesNamed }: At & { status: number; replacesNamed?: boolean | undefined },
    reader: Reader,
  ) => ({
    message: replacesNamed
      ? `robots.txt named sitemaps before and now names none, and ${url} answers HTTP ${status} with no sitemap.`
      : `The sitemap ${url} gave pages before, and now answers HTTP ${status} with no sitemap.`,
    remedy: `If it is gone for good, run ${accept(reader)}.`,
  }),

  'sitemap-elsewhere': ({ url, origin }: At & { origin: string }, reader: Reader) => ({
    message: `No entry of the sitemap ${url} is in scope: they are on ${origin}, which does not redirect to the site.`,
    remedy: `To read them, add ${origin} to \`follow.hosts\`. To do without them, run ${accept(reader)}.`,
  }),
} satisfies Catalogue;
