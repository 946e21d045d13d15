// Which of a session's cookies are secrets. A secret is masked in every record, so a value that a record may rightly
// hold must not be taken for one.

const SECRET_NAME = /sess|sid\b|token|auth|jwt|ticket|secret/i;
const LETTERS_AND_DIGITS = /^(?=.*\d)(?=.*[a-z])/i;
const SHORTEST = 8;
const LONG = 16;

const TIME = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)?$/;
const EMAIL = /^[\w.+-]+@[\w-]+(\.[\w-]+)+$/;
const URL_WITHOUT_QUERY = /^https?:\/\/[^?#@]*$/;

/** It takes two signs of three, so that neither `sid=anonymous` nor `theme=contrast2` is a secret. */
export function isSecretCookie(name: string, value: string): boolean {
  if (value.length < SHORTEST || [TIME, EMAIL, URL_WITHOUT_QUERY].some((ordinary) => ordinary.test(value)))
    return false;
  const signs = [SECRET_NAME.test(name), value.length >= LONG, LETTERS_AND_DIGITS.test(value)];
  return signs.filter(Boolean).length >= 2;
}
