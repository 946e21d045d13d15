// Builds dist/cli/main.js as a bundle, since Node takes longer to find and link a run's many modules than to run them.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { build } from 'esbuild';

/** What a run loads, if it is made of many files. Any other package is loaded from node_modules. */
const INLINED =
  /^(@exodus\/bytes|commander|croner|css-select|css-what|domhandler|encoding-sniffer|entities|fastest-levenshtein|htmlparser2|ipaddr\.js|json-p3|lossless-json|lru-cache|luxon|nth-check|p-limit|p-map|p-queue|parse5|parse5-htmlparser2-tree-adapter|picomatch|robots-parser|tough-cookie|undici|yaml|zod)(\/|$)/;
/** As in `new URL('../page', import.meta.url)`, and not the same words within a string. */
const OWN_URL = /(?<=, )import\.meta\.url(?=\))/g;
/** A command that is still running may yet load a chunk of the build before. */
const KEEP_STALE_MS = 15 * 60_000;

const root = resolve(import.meta.dirname, '..');
const outdir = resolve(process.argv[2] ?? join(root, 'dist'), 'cli');
const chunks = join(outdir, 'chunks');

const ownCode = {
  name: 'own-code',
  setup(builder) {
    const isOwn = (path) => !relative(root, path).includes('node_modules');
    builder.onResolve({ filter: /^[^./]/ }, ({ path, importer }) =>
      importer && isOwn(importer) && !INLINED.test(path) ? { path, external: true } : undefined,
    );
    // A module finds the files beside it as if it stood where the compiler puts it.
    builder.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const compiled = `../../${relative(root, path).replaceAll('\\', '/').replace(/ts$/, 'js')}`;
      const url = `new URL(${JSON.stringify(compiled)}, import.meta.url).href`;
      return { contents: readFileSync(path, 'utf8').replace(OWN_URL, url), loader: 'ts' };
    });
  },
};

function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...folders].sort().map((folder) => {
    const read = (file) => readFileSync(join(root, folder, file), 'utf8');
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = readdirSync(join(root, folder)).filter((file) => /^licen[cs]e/i.test(file));
    return [`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
  });
}

const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: ['./cli/main.ts'],
  outdir,
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  banner: {
    js: "import { createRequire as __require0 } from 'node:module'; const require = __require0(import.meta.url);",
  },
  plugins: [ownCode],
  metafile: true,
  write: false,
});

mkdirSync(chunks, { recursive: true });
const isMain = ({ path }) => path === join(outdir, 'main.js');
for (const file of outputFiles.toSorted((a, b) => isMain(a) - isMain(b))) {
  writeFileSync(`${file.path}.${process.pid}`, file.contents, { mode: isMain(file) ? 0o755 : 0o644 });
  renameSync(`${file.path}.${process.pid}`, file.path);
}
const current = new Set(outputFiles.map(({ path }) => basename(path)));
for (const name of readdirSync(chunks).filter((file) => !current.has(file))) {
  const madeAt = statSync(join(chunks, name), { throwIfNoEntry: false })?.mtimeMs;
  if (Date.now() - madeAt > KEEP_STALE_MS) rmSync(join(chunks, name), { force: true });
}
writeFileSync(join(chunks, 'LICENSES.txt'), licences(Object.keys(metafile.inputs)).join('\n\n\n'));
