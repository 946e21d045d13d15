// `${env:NAME}`, `${ssm:/path}` and `${secret:name}` in the strings of a config. `$${` is a literal `${`.
import { formatRef, SECRET_KINDS, type SecretRef } from '../base/secrets/references.js';
import { type KeyPath, mapStrings } from '../base/tree.js';
import { nearest } from './nearest.js';

/** Matches a secret's reference, or a malformed one that would otherwise be sent to a server as plain text. */
export type SecretUse = { path: KeyPath } & Reference;

/** A `variable` is a `${var:}` that has not been filled in. */
type Reference = { ref: SecretRef } | { mistake: string } | { variable: string };

const REFERENCE = /\$\$\{|\$\{([^${}]*)(\}?)/g;

function readRef(inside = '', closing = ''): Reference | undefined {
  const [, word, name = ''] = /^\s*([a-z]+)\s*[:.](.*)$/is.exec(inside) ?? [];
  if (word && /^vars?$/i.test(word)) return { variable: name.trim() };
  const kind = word && nearest(word, SECRET_KINDS);
  if (!kind) return /^[A-Z][A-Z\d_]*$/.test(inside) ? { mistake: `write \${env:${inside}}` } : undefined;
  const ref = { kind, name: name.trim() };
  const fits = kind === 'env' ? /^[a-z_]\w*$/i : /^\S+$/;
  if (kind === 'env' && /^\w+:?[-=]/.test(ref.name))
    return { mistake: 'write a default as ${env:NAME:-default}, with no $, { or } in it' };
  if (!fits.test(ref.name)) return { mistake: `write \${${kind}:NAME}, with nothing but a name after the colon` };
  return closing && inside === `${kind}:${ref.name}` ? { ref } : { mistake: `write ${formatRef(ref)}` };
}

export function findSecrets(tree: unknown): SecretUse[] {
  const uses: SecretUse[] = [];
  mapStrings(tree, (text, path) => {
    for (const [, inside, closing] of text.matchAll(REFERENCE)) {
      const read = readRef(inside, closing);
      if (read) uses.push({ path, ...read });
    }
    return text;
  });
  return uses;
}

/** Replaces each reference with its value, looked up by `formatRef`. A reference inside a value is not expanded. */
export function expandSecrets(tree: unknown, values: ReadonlyMap<string, string>): unknown {
  return mapStrings(tree, (text) =>
    text.replace(REFERENCE, (match) => (match === '$${' ? '${' : (values.get(match) ?? match))),
  );
}
