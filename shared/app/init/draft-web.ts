// Drafts a `site` or a `feed` source, and tries its first page as a run would.
import { counted } from '../../base/display.js';
import { WeirError } from '../../base/errors.js';
import type { SecretLookup } from '../../base/secrets/references.js';
import { type PagePreview, showPage } from '../preview/show-page.js';
import { visit } from '../preview/visit.js';
import { openingTasks } from '../preview/visitor.js';
import type { Access } from './access.js';
import { type Draft, type Finding, literal, type Settings, settingsOf } from './draft.js';
import { type Sample, withSource } from './probe.js';

function preview(settings: Settings, lookup: SecretLookup): Promise<PagePreview> {
  return withSource(settings, lookup, async (visitor) => {
    const [task] = await openingTasks(visitor, undefined, 1);
    return showPage(visitor, await visit(visitor, task));
  });
}

export async function draftFeed(access: Access, lookup: SecretLookup): Promise<Draft> {
  const settings = { type: 'feed', url: access.url, ...access.settings };
  const { records, error, next, notes: unsure } = await preview(settings, lookup);
  if (error) throw new WeirError(`The feed cannot be read, so nothing was written. ${error}`);
  const notes = [
    `The feed gave ${counted(records.length, 'record')}${next ? ', and has older pages, which a run follows' : ''}.`,
  ];
  return { name: 'entries', kind: 'a feed', findings: [{ notes, unsure, settings }] };
}

/** Where the crawl starts. Links are followed within the start's origin, so a start that has moved is replaced. */
function startOf({ url, settings }: Access, sample: Sample, asked: string): Finding {
  const [from, to] = [new URL(asked), new URL(sample.url)];
  if (from.pathname !== to.pathname && /<input[^<>]{0,500}type=["']?password/i.test(sample.body.toString('latin1'))) {
    throw new WeirError(
      'The URL leads to a sign-in page, so nothing was written. Give a cookie or a token with --header.',
    );
  }
  const siteOf = ({ hostname, port }: URL): string => `${hostname.replace(/^www\./, '')}:${port}`;
  if (siteOf(from) === siteOf(to)) return { settings: { start: [url] } };
  // The new origin would be sent the credentials that were meant for the old one.
  if (settings.auth || settings.headers || url.includes('${')) {
    throw new WeirError(
      `The URL redirects to ${to.origin}, so nothing was written. If you trust it, run init with that address.`,
    );
  }
  return { notes: [`${from.origin} redirects here.`], settings: literal({ start: [to.origin + to.pathname] }) };
}

/** `asked` is the URL that gave the sample, before any redirect. */
export async function draftSite(
  access: Access,
  sample: Sample,
  asked: string,
  isSitemap: boolean,
  lookup: SecretLookup,
): Promise<Draft> {
  const findings: Finding[] = [
    { settings: { type: 'site' } },
    isSitemap ? { notes: ['This is a sitemap.'], settings: { start: [access.url] } } : startOf(access, sample, asked),
    { settings: access.settings },
  ];
  const { links, error, notes } = await preview(settingsOf(findings), lookup);
  const found = error ? [] : [`The start leads to ${counted(links.length, 'page')}.`];
  findings.push(
    isSitemap
      ? {}
      : {
          notes: ['If the site has sitemaps, they add the pages that no link leads to.'],
          settings: { sitemaps: true },
        },
    {
      notes: [
        ...found,
        'A run follows every link within the site. To narrow it:',
        'follow: { include: ["/blog/**"], maxPages: 1000 }',
        'Each page gives its title, its text as Markdown and its JSON-LD. To choose fields:',
        'extract: [{ fields: { title: h1 } }]',
      ],
      unsure: error ? [`a run would get nothing from the start page. ${error}`] : notes,
    },
  );
  return { name: 'pages', kind: 'a site', findings };
}
