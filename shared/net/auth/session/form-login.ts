// Fills in a site's sign-in form, and judges whether the site took it.
import { Failure } from '../../../base/failures.js';
import type { FormPage, PageForm, ReadForms } from '../../../base/forms.js';
import { isRedirect, targetOf } from '../../layers/redirects.js';
import type { AuthContext } from '../auth-type.js';
import type { FormAuth } from '../form-options.js';
import { isSignOut } from '../sign-out.js';
import { loginClient, loginError, placeOf } from './login-client.js';
import { type Login, LoginRefused } from './shared-session.js';

/** What tells the sign-in form when it is met again. */
export interface FormMark {
  /** Where it was found, after redirects. */
  url: string;
  /** Where it posts to, without the query. */
  action: string;
  /** The names of its inputs that a person fills in. */
  inputs: string[];
  /** Those of them that the config fills in. */
  filled: string[];
}

export const ACCEPT_HTML = { accept: 'text/html,application/xhtml+xml,*/*;q=0.8' };

/** A form to change a password or to add a user has other inputs, and posts elsewhere. */
export function showsForm({ forms }: FormPage, mark: FormMark): boolean {
  return forms.some(
    ({ action, inputs }) =>
      mark.filled.every((name) => inputs.includes(name)) &&
      (placeOf(action) === mark.action || inputs.join() === mark.inputs.join()),
  );
}

/** A page that offers a way out is shown to someone who is signed in. */
export const offersSignOut = ({ targets }: FormPage): boolean => targets.some(isSignOut);

/** The form that has most of the configured fields. Of two such, the sign-in form is shorter than the sign-up form. */
function chooseForm({ forms }: FormPage, { form: selector, fields }: FormAuth, at: string): PageForm {
  const known = ({ inputs }: PageForm): number => inputs.filter((name) => Object.hasOwn(fields, name)).length;
  const [form] = forms.toSorted((a, b) => known(b) - known(a) || a.inputs.length - b.inputs.length);
  if (form === undefined) {
    const advice = selector
      ? `that fits ${JSON.stringify(selector)}. Check \`auth.url\` and \`auth.form\`.`
      : 'in its HTML. If scripts make one, send their request with `auth.type: login`.';
    throw new Failure('fatal', `${at} has no form ${advice}`);
  }
  const unfilled = form.passwords.length > 0 && !form.passwords.some((name) => Object.hasOwn(fields, name));
  if (known(form) > 0 && !unfilled) return form;
  const offered = forms.map(({ inputs }) => inputs.join(', ') || 'none').join('; or ');
  throw new Failure('fatal', `\`auth.fields\` does not fit the form at ${at}, whose inputs are: ${offered}.`);
}

export async function submitForm(auth: FormAuth, readForms: ReadForms, context: AuthContext): Promise<Login<FormMark>> {
  const { fields } = auth;
  const client = loginClient(auth.url, context);
  const { last: page } = await client.send({ url: auth.url, method: 'GET', headers: ACCEPT_HTML });
  const at = placeOf(page.url);
  if (isRedirect(page)) {
    const to = placeOf(targetOf(page, page.url));
    throw new Failure('fatal', `${at} redirects to ${to}. If that is the sign-in page, write it in \`auth.url\`.`);
  }
  if (page.status >= 300) throw loginError(page, 'Check `auth.url`.');

  const form = chooseForm(readForms(page, auth.form), auth, at);
  if (!client.isNamed(new URL(form.action))) {
    const { origin } = new URL(form.action);
    throw new Failure(
      'fatal',
      `The form at ${at} posts to ${origin}, which the config does not name, so it was not sent.`,
    );
  }
  for (const name of form.passwords) if (fields[name]) context.redactor.learn(fields[name]);
  const { origin } = new URL(page.url);
  const { first, last } = await client.send({
    url: form.action,
    method: 'POST',
    // Frameworks check `Origin` or `Referer` against forgery.
    headers: { ...ACCEPT_HTML, 'content-type': 'application/x-www-form-urlencoded', origin, referer: page.url },
    body: form.encode(fields),
  });

  const advice = 'Check `auth.fields`.';
  // Only the post's own status counts, since the page that a login leads on to need not exist.
  if (first.status >= 400) throw loginError(first, advice);
  const filled = form.inputs.filter((name) => Object.hasOwn(fields, name));
  const mark = { url: page.url, action: placeOf(form.action), inputs: form.inputs, filled };
  const landing = readForms(last);
  const isSignedIn = offersSignOut(landing);
  const isBackAtForm = [at, mark.action].includes(placeOf(last.url));
  if (showsForm(landing, mark) && (isBackAtForm || !isSignedIn))
    throw new LoginRefused(`The login at ${at} was refused: the site showed its form again. ${advice}`);
  if (client.cookies.length === 0) throw new LoginRefused(`The login at ${at} set no cookie. ${advice}`);
  const doubt = isSignedIn ? undefined : `After the login at ${at}, pages still lead to its form. ${advice}`;
  return { cookies: client.cookies, details: mark, doubt };
}
