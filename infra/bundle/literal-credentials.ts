import { UsageError } from '../../shared/base/errors.js';
import { formatPath } from '../../shared/base/tree.js';
import { findCredentials, hasReference } from '../../shared/config/credential-places.js';
import type { ConfigFile } from '../../shared/config/load.js';

/** The config is part of the function's code, which anyone who may read the function or the CDK's bucket can fetch. */
export function refuseLiteralCredentials({ file, raw }: ConfigFile): void {
  const literals = findCredentials(raw).filter(({ text }) => !hasReference(text));
  const keys = [...new Set(literals.map(({ path }) => formatPath(path)))];
  if (keys.length === 0) return;
  throw new UsageError(
    `${file}: a credential is written out at ${keys.join(', ')}, and would be ` +
      "readable in the function's code. Write ${env:NAME}, ${ssm:/path} or ${secret:name} in its place.",
  );
}
