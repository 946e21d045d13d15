import { fileURLToPath } from 'node:url';
import type { BuildOptions } from 'esbuild';

/** CommonJS packages call `require` for Node's own modules, and an ES module has none. */
export const DEFINE_REQUIRE =
  "import { createRequire as __weirRequire } from 'node:module'; const require = __weirRequire(import.meta.url);";

export const LAMBDA_BUILD = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  // Lambda runs Node 24, but the config is also run on the machine that builds it.
  target: 'node20',
  banner: { js: DEFINE_REQUIRE },
  // Minifying is what removes comments and file paths. Names and short lines keep a stack trace readable.
  minify: true,
  keepNames: true,
  lineLimit: 200,
  legalComments: 'none',
  logLevel: 'silent',
} satisfies BuildOptions;

/** A path in Weir's own code: under dist/ once it is built. */
export function ownModule(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}
