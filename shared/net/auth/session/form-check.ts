// Tells whether a response leads back to the sign-in form, which means that the session has ended.
import type { ReadForms } from '../../../base/forms.js';
import type { HttpResponse } from '../../../base/http.js';
import { spellings } from '../../../base/secrets/spellings.js';
import { withJar } from '../../layers/cookie-jar.js';
import { isRedirect, targetOf } from '../../layers/redirects.js';
import type { AuthContext } from '../auth-type.js';
import { ACCEPT_HTML, type FormMark, offersSignOut, showsForm } from './form-login.js';
import type { Session } from './shared-session.js';

/**
 * - `wall`: the form stands in the page's place.
 * - `box`: the form stands beside the page's own text, which may be less than a member would see.
 * - `form`: the form's own page was asked for, and shows it.
 */
export type Sighting = 'wall' | 'box' | 'form';

/** A page with more text than this outside its links and its form has content of its own. */
const MOST_WALL_PROSE = 400;
const RETURN_PARAM = /return|redirect|next|continue|dest|back|goto/i;

const pathOf = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/$/, '');

/** The query counts as far as the form's own address has one, as in `/index.php?action=login`. */
function isAt(url: URL, formUrl: URL): boolean {
  const fits = ([name, value]: [string, string]): boolean =>
    RETURN_PARAM.test(name) || url.searchParams.get(name) === value;
  return pathOf(url) === pathOf(formUrl) && [...formUrl.searchParams].every(fits);
}

export function formCheck(
  loginUrl: string,
  readForms: ReadForms,
  { fetch, headersFor }: AuthContext,
): (response: HttpResponse, session: Session<FormMark>) => Promise<Sighting | undefined> {
  const isFormUrl = (url: URL, mark: FormMark): boolean => [loginUrl, mark.url].some((at) => isAt(url, new URL(at)));

  /** Most pages lack the inputs' names, and so need not be parsed. */
  function mayShowForm({ body }: HttpResponse, { filled }: FormMark): boolean {
    const text = body.toString('latin1');
    return filled.every(
      (name) => /[^ -~]/.test(name) || new RegExp(`name\\s*=\\s*["']?${spellings(name)}["'\\s/>]`, 'i').test(text),
    );
  }

  /**
   * The redirect is judged here, since robots.txt or the scope may keep it from being followed. The form may be on the
   * home page, to which a removed page redirects too, so its target is looked at.
   */
  async function redirectsToForm(response: HttpResponse, { jar, details }: Session<FormMark>): Promise<boolean> {
    const target = targetOf(response, response.url);
    if (!isFormUrl(target, details) || isFormUrl(new URL(response.url), details)) return false;
    const headers = { ...ACCEPT_HTML, ...headersFor(target.href) };
    const page = await fetch(withJar({ url: target.href, method: 'GET', headers }, jar));
    return page.status >= 300 || showsForm(readForms(page), details);
  }

  return async (response, session) => {
    if (response.status === 401) return 'wall';
    if (isRedirect(response)) return (await redirectsToForm(response, session)) ? 'wall' : undefined;
    const mark = session.details;
    if (!mayShowForm(response, mark)) return undefined;
    const page = readForms(response);
    if (!showsForm(page, mark) || offersSignOut(page)) return undefined;
    if (isFormUrl(new URL(response.url), mark)) return 'form';
    return response.status < 300 && page.proseLength > MOST_WALL_PROSE ? 'box' : 'wall';
  };
}
