import { transform } from 'esbuild';
import { UsageError } from '../../shared/base/errors.js';

interface SourceFile {
  path: string;
  contents: string;
  loader: 'ts' | 'js';
}

const PROPERTY_READ = /\bprocess\??\.env\b(?:\??\.([\w$]+)|(?:\?\.)?\["([^"]+)"\])?/g;
const BINDING = /\{[^{}]*\benv\b[^{}]*\}\s*(?:=\s*process\b|(?:from|=\s*require\()\s*"(?:node:)?process")/;

/**
 * A variable that is set here is not set on Lambda, and copying it could put a secret in the bundle. A hook reads it
 * only when a page is fetched, so the code is searched, not run.
 */
export async function refuseEnvironmentReads(
  { path, contents, loader }: SourceFile,
  allowed: readonly string[],
): Promise<void> {
  // Printing the code again drops its comments and writes every string and property in one way.
  const { code } = await transform(contents, {
    loader,
    sourcefile: path,
    minifyWhitespace: true,
    legalComments: 'none',
  });
  const names = [...code.matchAll(PROPERTY_READ)].map(([, dotted, quoted]) => dotted ?? quoted);
  if (BINDING.test(code)) names.push(undefined);
  const refused = names.filter((name) => name === undefined || !allowed.includes(name));
  if (refused.length === 0) return;
  const reads = new Set(refused.map((name) => (name === undefined ? 'process.env' : `process.env.${name}`)));
  throw new UsageError(
    `${path} reads ${[...reads].join(', ')}, which Lambda will not have. For a secret, write '\${env:NAME}' in a ` +
      'string of the config. For anything else, read it as process.env.NAME and list NAME in aws.publicEnv, which ' +
      "puts today's value in the function's code.",
  );
}
