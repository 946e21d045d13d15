// Many servers answer a wrong password with a 200, and set a visitor's cookie all the same. That cookie must not pass for
// a session, or a run would take what strangers see for the whole source. No reply is quoted, as it may hold the password.
import { decodeText } from '../../../base/decode-text.js';
import type { HttpResponse } from '../../../base/http.js';
import { isJsonObject, type JsonValue, parseJson, textOf } from '../../../base/records/json.js';
import { reportedError } from '../../../base/records/reported-error.js';
import { contentTypeOf, isHtml } from '../../wire/content-type.js';
import type { AuthContext } from '../auth-type.js';
import { offersSignOut } from './form-login.js';
import { placeOf } from './login-client.js';

const OUTCOME_FIELD = /^(?:success|ok|status|result|(?:is_?)?(?:authenticated|logged_?in))$/i;
const REFUSAL = /^(?:false|error|fail(?:ed|ure)?|denied|unauthori[sz]ed|40[13])$/i;

/** Gives nothing for a body that is not JSON. */
export function jsonIn({ body }: HttpResponse): JsonValue | undefined {
  try {
    return parseJson(decodeText(body));
  } catch {
    // The parser's message would quote the body.
    return undefined;
  }
}

function refusingField(body: JsonValue | undefined): string | undefined {
  if (!isJsonObject(body)) return undefined;
  const outcome = Object.entries(body).find(([name, value]) => OUTCOME_FIELD.test(name) && REFUSAL.test(textOf(value)));
  return outcome?.[0] ?? reportedError(body)?.field;
}

/** What shows that the login at `url` was refused, if anything. `last` is the page that its reply, `first`, led to. */
export async function signOfRefusal(
  url: string,
  { first, last }: { first: HttpResponse; last: HttpResponse },
  { loadFormReader }: AuthContext,
): Promise<string | undefined> {
  const field = refusingField(jsonIn(first));
  if (field !== undefined) return `the \`${field}\` of its reply says so`;
  if (!isHtml(contentTypeOf(last), last.body)) return undefined;
  const page = (await loadFormReader())(last);
  const asksAgain = page.forms.some(
    ({ action, passwords }) => passwords.length > 0 && placeOf(action) === placeOf(url),
  );
  return asksAgain && !offersSignOut(page) ? 'the site asked for the password again' : undefined;
}
