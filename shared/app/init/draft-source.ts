// `weir init <url>`: asks the URL, and drafts the source that reads it.
import { decodeText } from '../../base/decode-text.js';
import { formatBytes } from '../../base/display.js';
import { WeirError } from '../../base/errors.js';
import { excerpt } from '../../base/excerpt.js';
import { Failure, Postponed } from '../../base/failures.js';
import type { SecretLookup } from '../../base/secrets/references.js';
import { contentTypeOf } from '../../net/wire/content-type.js';
import { openProject } from '../workspace/project.js';
import { type Access, accessOf, type Variable } from './access.js';
import type { Draft, Finding } from './draft.js';
import { draftApi } from './draft-api.js';
import { draftFeed, draftSite } from './draft-web.js';
import { type Probe, probeWith, type Sample, withSource } from './probe.js';
import { contentOf } from './sniff.js';

export interface InitTarget {
  url: string;
  /** Each as `Name: value`. */
  headers: readonly string[];
  /** Of the requests that init sends. */
  rate?: string | undefined;
}

export interface DraftedSource extends Draft {
  /** The variables that the config needs, and the environment lacks. */
  unset: Omit<Variable, 'value'>[];
}

function refusal({ status, body }: Sample): WeirError {
  const text = decodeText(body.subarray(0, 4096)).trim();
  const said = text === '' || text.startsWith('<') ? '' : ` It says: ${excerpt(text)}`;
  const advice = [401, 403].includes(status)
    ? ' Give credentials with --header, as in --header "Authorization: Bearer $API_TOKEN".'
    : status === 405
      ? ' init sends only GET, so write this source yourself, starting with `weir init`.'
      : '';
  return new WeirError(`The URL answered HTTP ${status}, so nothing was written.${advice}${said}`);
}

async function draftByContent(probe: Probe, access: Access, asked: string, lookup: SecretLookup): Promise<Draft> {
  const sample = await probe.sample({ type: 'api', request: { url: access.url }, ...access.settings });
  if (sample.status >= 300) throw refusal(sample);
  const content = contentOf(sample);
  if (content === 'feed') return draftFeed(access, lookup);
  if (content === 'page' || content === 'sitemap')
    return draftSite(access, sample, asked, content === 'sitemap', lookup);
  if (content === 'unknown') {
    const given = sample.body.length === 0 ? 'an empty body' : (contentTypeOf(sample).type ?? 'a body of no type');
    throw new WeirError(
      `The URL gave ${given}, which is no HTML, feed, JSON, NDJSON, CSV or XML. Nothing was written.`,
    );
  }
  if (sample.isCut && (content === 'json' || content === 'xml')) {
    const advice = 'Ask for a page of it, or for CSV or NDJSON, which are read as streams.';
    throw new WeirError(`The response is over ${formatBytes(sample.body.length)}, so nothing was written. ${advice}`);
  }
  return draftApi(probe, access, sample, content);
}

export async function draftSource({ url, headers, rate = '5/s' }: InitTarget): Promise<DraftedSource> {
  const access = accessOf(url, headers, process.env);
  const first = { type: 'api', request: { url: access.url }, ...access.settings, rate };
  const fromMachine = openProject({ file: 'the new config', raw: { sources: { source: first } } }).lookup;
  const lookup: SecretLookup = async (ref) =>
    access.variables.find(({ name }) => ref.kind === 'env' && name === ref.name)?.value ?? fromMachine(ref);
  return withSource(first, lookup, async (visitor) => {
    const probe = probeWith(visitor, lookup);
    const { options } = visitor.runtime;
    const asked = options.type === 'api' ? options.request.url : access.url;
    const draft = await draftByContent(probe, access, asked, lookup).catch((error: unknown) => {
      if (error instanceof WeirError) throw new WeirError(probe.mask(error.message));
      if (!(error instanceof Failure || error instanceof Postponed)) throw error;
      throw new WeirError(`The URL cannot be read, so nothing was written. ${probe.mask(error.message)}`);
    });
    // A server may quote a credential in an error.
    const masked = ({ settings, notes, unsure }: Finding): Finding => ({
      settings,
      notes: notes?.map(probe.mask),
      unsure: unsure?.map(probe.mask),
    });
    const unset = access.variables
      .filter(({ name }) => process.env[name] === undefined)
      .map(({ name, holds }) => ({ name, holds }));
    const needs = unset.map(({ name, holds }) => `Set ${name} to ${holds}, in the environment or in a .env file.`);
    return { ...draft, findings: [{ notes: needs }, ...draft.findings.map(masked)], unset };
  });
}
