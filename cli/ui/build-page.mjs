// The page is for a browser, so tsc leaves it out and it is bundled here, with nothing left to fetch.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

await build({
  absWorkingDir: fileURLToPath(new URL('page', import.meta.url)),
  entryPoints: ['main.tsx', 'style.css', 'index.html', 'icon.svg'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir: '../../../dist/cli/ui/page',
  bundle: true,
  format: 'esm',
  target: 'es2023',
  banner: { js: '// Includes Preact, under the MIT licence: https://github.com/preactjs/preact/blob/main/LICENSE' },
});
