// A config names a secret by a reference: `${env:NAME}`, `${ssm:/path}` or `${secret:name}`.

export const SECRET_KINDS = ['env', 'ssm', 'secret'] as const;

export interface SecretRef {
  kind: (typeof SECRET_KINDS)[number];
  name: string;
}

/** Gives `undefined` for a secret that does not exist. */
export type SecretLookup = (ref: SecretRef) => Promise<string | undefined>;

export function formatRef({ kind, name }: SecretRef): string {
  return `\${${kind}:${name}}`;
}
