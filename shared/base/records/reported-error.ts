// GraphQL, Slack and many others report a fault with a 200, in a top-level `errors` or `error`.
import { isJsonObject, type JsonObject, type JsonValue, textOf } from './json.js';

const NO_ERROR = /^(?:|null|false|0|ok|none|success|no ?errors?)$/i;
/** An object with no other fields than these is a report, and no record. */
const ENVELOPE =
  /^(?:errors?(?:_?\w+)?|message|msg|detail|status(?:_?code)?|code|ok|success|data|results?|extensions|(?:request|trace)_?id)$/i;

function saysNothing(value: JsonValue): boolean {
  if (Array.isArray(value)) return value.every(saysNothing);
  if (!isJsonObject(value)) return NO_ERROR.test(textOf(value).trim());
  return textOf(value.code ?? '') === '0' || Object.values(value).every(saysNothing);
}

export function reportedError(body: JsonValue): { field: string; said: string } | undefined {
  if (!isJsonObject(body)) return undefined;
  const found = Object.entries(body).find(([name, value]) => /^errors?$/i.test(name) && !saysNothing(value));
  return found && { field: found[0], said: textOf(found[1]) };
}

export function isOnlyEnvelope(body: JsonObject): boolean {
  return Object.keys(body).every((name) => ENVELOPE.test(name));
}

export function saysNotFound(said: string): boolean {
  return /not[\s_-]?found|does(?: not|n't) exist|no such|\b404\b/i.test(said);
}
