// A .ts or .js config is compiled with the files that it imports and run from memory, so that it needs no compiler, no
// "type": "module" and no folder to write in. Packages stay where they are.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isBuiltin, SourceMap, type SourceMapping } from 'node:module';
import { dirname, extname, relative, resolve, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type BuildFailure, build, type Plugin } from 'esbuild';
import { messageOf, UsageError } from '../../base/errors.js';
import { mappingOf, valueAt } from '../../base/tree.js';
import { decodeSaved } from '../saved-text.js';

const PACKAGE = '@weir-data/weir';

/** The compiled config's name in stack traces, in place of a data URL as long as the code. */
const COMPILED = 'weir-config';

const FILE_NAMES = {
  'import.meta.url': '__weirUrl',
  'import.meta.dirname': '__weirFolder',
  'import.meta.filename': '__weirFile',
  __dirname: '__weirFolder',
  __filename: '__weirFile',
};

const imports: Plugin = {
  name: 'imports',
  setup(builder) {
    const ownFolder = fileURLToPath(new URL('..', import.meta.url));
    builder.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, importer, pluginData }) => {
      if (pluginData || kind === 'entry-point' || isBuiltin(path)) return undefined;
      if (path === PACKAGE) return builder.resolve('./define-config.js', { kind, resolveDir: ownFolder });
      const found = await builder.resolve(path, { kind, resolveDir, importer, pluginData: true });
      if (!found.path.includes(`${sep}node_modules${sep}`) || !/\.[cm]?js$/.test(found.path)) return undefined;
      return { path: kind === 'require-call' ? found.path : pathToFileURL(found.path).href, external: true };
    });
  },
};

const sources: Plugin = {
  name: 'sources',
  setup(builder) {
    builder.onLoad({ filter: /\.[cmCM]?[jtJT][sS]$/ }, async ({ path }) => {
      const text = decodeSaved(await readFile(path), path).replace(/^#!.*/, '');
      const [url, folder, file] = [pathToFileURL(path).href, dirname(path), path].map((value) => JSON.stringify(value));
      const contents = `const __weirUrl = ${url}, __weirFolder = ${folder}, __weirFile = ${file};\n${text}`;
      return { contents, loader: extname(path).toLowerCase().endsWith('ts') ? 'ts' : 'js' };
    });
  },
};

/** `line` counts from 0, which makes up for the line that `sources` adds. */
function place(file: string, name: string, at: { file: string; line: number; column: number }): string {
  const path = resolve(dirname(file), at.file);
  return `${path === file ? name : relative('.', path)}:${at.line}:${at.column + 1}`;
}

async function compile(file: string, name: string): Promise<{ code: string; map: string; imported: string[] }> {
  try {
    const { outputFiles, metafile } = await build({
      entryPoints: [file],
      absWorkingDir: dirname(file),
      outfile: `${COMPILED}.js`,
      write: false,
      metafile: true,
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: `node${process.versions.node}`,
      conditions: [],
      sourcemap: 'external',
      define: FILE_NAMES,
      banner: {
        js: `import { createRequire as __weirRequire } from 'node:module'; const require = __weirRequire(${JSON.stringify(file)});`,
      },
      plugins: [imports, sources],
      logLevel: 'silent',
      logOverride: { 'duplicate-object-key': 'error' },
    });
    const textOf = (ending: string): string => outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? '';
    const imported = Object.keys(metafile.inputs).map((path) => resolve(dirname(file), path));
    return { code: textOf('.js'), map: textOf('.map'), imported };
  } catch (error) {
    const faults = (error as Partial<BuildFailure>).errors?.map(({ text, location, detail }) => {
      if (detail instanceof UsageError) return detail.message;
      return `${location ? place(file, name, { ...location, line: location.line - 1 }) : name}: ${text}`;
    });
    throw faults ? new UsageError(faults.join('\n')) : error;
  }
}

function thrownAt(error: unknown, map: string, file: string, name: string): string {
  const [, line, column] =
    new RegExp(`${COMPILED}:(\\d+):(\\d+)`).exec(error instanceof Error ? `${error.stack}` : '') ?? [];
  const entry = line ? new SourceMap(JSON.parse(map)).findEntry(Number(line) - 1, Number(column) - 1) : {};
  if (!('originalSource' in entry)) return name;
  const { originalSource, originalLine, originalColumn } = entry as SourceMapping;
  return place(file, name, { file: originalSource, line: originalLine, column: originalColumn });
}

function sourcesWithHooks(raw: unknown): string[] {
  const parts = [raw, ...Object.values(mappingOf(valueAt(raw, ['profiles'])))];
  const hasHooks = (name: string): boolean =>
    parts.some((part) => valueAt(part, ['sources', name, 'hooks']) ?? valueAt(part, ['defaults', 'hooks']));
  return [...new Set(parts.flatMap((part) => Object.keys(mappingOf(valueAt(part, ['sources'])))))].filter(hasHooks);
}

/** The files that a script may read, as far as its strings name them. One that also writes files may change its own. */
function namedFiles(code: string, file: string): string[] {
  if (!/\breadFile/.test(code) || /\b(writeFile|appendFile|createWriteStream)/.test(code)) return [];
  const names = [...code.matchAll(/"([^\s"\\:*?]{1,255})"/g)].flatMap(([, text = '']) => (extname(text) ? [text] : []));
  return names.flatMap((text) => [resolve(dirname(file), text), resolve(text)]).filter((path) => existsSync(path));
}

/** Node runs the same code only once, so it is made to differ for each `edition`. */
export async function readScript(
  file: string,
  name: string,
  edition: number,
): Promise<{ raw: unknown; inputs: string[]; hookDigests?: Record<string, string> }> {
  const { code, map, imported } = await compile(file, name);
  const encoded = Buffer.from(`${code}\n// ${edition}\n//# sourceURL=${COMPILED}`).toString('base64');
  const exported: { default?: unknown } = await import(`data:text/javascript;base64,${encoded}`).catch(
    (error: unknown) => {
      throw new UsageError(`${thrownAt(error, map, file, name)}: ${messageOf(error).replace(/data:text\S+/g, name)}`);
    },
  );
  if (exported.default === undefined)
    throw new UsageError(`${name} exports no config; end it with \`export default defineConfig({ ... })\``);
  const raw = exported.default;
  const hooked = sourcesWithHooks(raw);
  const inputs = [...new Set([...imported, ...namedFiles(code, file)])];
  if (hooked.length === 0) return { raw, inputs };
  return { raw, inputs, hookDigests: await (await import('./hook-digests.js')).hookDigests(code, file, hooked) };
}
