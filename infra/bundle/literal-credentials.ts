import { UsageError } from '../../shared/base/errors.js';
import { formatPath } from '../../shared/base/tree.js';
import { applyChoices } from '../../shared/config/choices.js';
import { findCredentials, hasReference } from '../../shared/config/credential-places.js';
import type { ConfigFile } from '../../shared/config/load.js';
import { choose, profileNames } from '../../shared/config/selection.js';
import { CODE_FILE } from './config-module.js';

function literalKeys(config: unknown): string[] {
  const literals = findCredentials(config).filter(({ text }) => !hasReference(text));
  return literals.map(({ path }) => formatPath(path));
}

/** A script is bundled whole, with the profiles and the `${env:NAME:-default}` values that are not in use. */
function unusedLiteralKeys({ file, chosen }: ConfigFile): string[] {
  if (!chosen || !CODE_FILE.test(file)) return [];
  const { written } = chosen;
  const keysUnder = (profile: string | undefined): string[] =>
    literalKeys(applyChoices(written, choose(written, { profile, env: () => undefined })));
  const main = keysUnder(undefined);
  const ofProfile = (profile: string): string[] =>
    keysUnder(profile).flatMap((key) => (main.includes(key) ? [] : `${key} (profile ${profile})`));
  return [...main, ...profileNames(written).flatMap(ofProfile)];
}

/** The config is part of the function's code, which anyone who may read the function or the CDK's bucket can fetch. */
export function refuseLiteralCredentials(config: ConfigFile): void {
  const { file, raw } = config;
  const keys = [...new Set([...literalKeys(raw), ...unusedLiteralKeys(config)])];
  if (keys.length === 0) return;
  throw new UsageError(
    `${file}: a credential is written out at ${keys.join(', ')}, and would be ` +
      "readable in the function's code. Write ${env:NAME}, ${ssm:/path} or ${secret:name} in its place.",
  );
}
