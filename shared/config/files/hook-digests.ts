// For each source of a .ts or .js config, a digest of everything that its hooks can use: the config's code with the
// files that it imports, the versions of its packages, and the variables and files that the code names.
//
// A changed digest has every page read again, so what no hook can see is left out: comments, the project's folder, the
// plain values in the exported object, such as `rate`, and the other sources there.
import { readFile, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type AnyNode, type ObjectExpression, type Program, parse } from 'acorn';
import { transform } from 'esbuild';
import { digest } from '../../base/digest.js';
import { isCredentialVariable } from '../credential-places.js';

const STRING = /"((?:[^"\\\n]|\\.)*)"/g;
const IN_PACKAGE = /^(.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+))[\\/]/;
const FILE_NAME = /^[^\s:*?]*\w\.[a-z]\w{0,7}$/i;
const LARGEST_FILE_BYTES = 64 * 2 ** 20;

/** The object that the file exports, if it is written in place. Otherwise code may refer to it by name. */
function exportedObject({ body }: Program): ObjectExpression | undefined {
  for (const { id, init } of body.flatMap((node) => (node.type === 'VariableDeclaration' ? node.declarations : []))) {
    const isExported = body.some(
      (node) =>
        node.type === 'ExportNamedDeclaration' &&
        node.specifiers.some(({ local, exported }) => nameOf(exported) === 'default' && nameOf(local) === nameOf(id)),
    );
    // esbuild gives this ending to the variable that it makes for `export default <expression>`.
    if (!isExported || !nameOf(id)?.endsWith('_default')) continue;
    const isDefined = init?.type === 'CallExpression' && nameOf(init.callee)?.startsWith('defineConfig');
    const value = isDefined ? init.arguments[0] : init;
    return value?.type === 'ObjectExpression' ? value : undefined;
  }
  return undefined;
}

function nameOf(node: AnyNode): string | undefined {
  if (node.type === 'Literal') return String(node.value);
  return node.type === 'Identifier' ? node.name : undefined;
}

/** The code in a part of the exported object that is more than a plain value, and that is not another source's. */
function codeIn(node: AnyNode, path: readonly string[], source: string, code: string): string[] {
  if (node.type === 'Literal' || (path[0] === 'sources' && path.length > 1 && path[1] !== source)) return [];
  if (node.type === 'ArrayExpression')
    return node.elements.flatMap((item) => (item ? codeIn(item, path, source, code) : []));
  if (node.type !== 'ObjectExpression') return [`${path.join('.')}:${code.slice(node.start, node.end)}`];
  return node.properties.flatMap((property) => {
    const key = property.type === 'Property' && !property.computed ? nameOf(property.key) : undefined;
    return property.type === 'Property' && key !== undefined
      ? codeIn(property.value, [...path, key], source, code)
      : [code.slice(property.start, property.end)];
  });
}

const isFile = (path: string): Promise<boolean> =>
  stat(path).then(
    (found) => found.isFile() && found.size <= LARGEST_FILE_BYTES,
    // Most strings name no file.
    () => false,
  );

/** What the digest takes in for a string in the code that names a package, or a file that the code may read. */
async function standIn(text: string, folder: string, readsFiles: boolean): Promise<string> {
  const [, root, name] = IN_PACKAGE.exec(text.startsWith('file:///') ? fileURLToPath(text) : text) ?? [];
  const manifest = root && resolve(root, 'package.json');
  if (manifest && (await isFile(manifest))) return `${name}@${JSON.parse(await readFile(manifest, 'utf8')).version}`;
  const portable = text.replace(pathToFileURL(folder).href, '').replace(JSON.stringify(folder).slice(1, -1), '');
  if (!readsFiles || portable !== text || !FILE_NAME.test(text)) return portable;
  for (const path of [resolve(folder, text), resolve(text)])
    if (await isFile(path)) return `${text} ${digest(await readFile(path, 'latin1'))}`;
  return text;
}

/** The variables whose names are in the code. A new credential changes no record, so those are left out. */
function variablesIn(code: string): [string, string | undefined][] {
  const words = new Set(/\bprocess\b/.test(code) && /\benv\b/.test(code) ? code.match(/\b[A-Z][A-Z\d_]+\b/g) : []);
  const names = Object.keys(process.env).filter((name) => words.has(name) || code.includes(`env.${name}`));
  return names.sort().flatMap((name) => (isCredentialVariable(name) ? [] : [[name, process.env[name]]]));
}

/** `compiled` is the config `file`, bundled by esbuild. */
export async function hookDigests(
  compiled: string,
  file: string,
  sources: readonly string[],
): Promise<Record<string, string>> {
  const { code } = await transform(compiled, { minifyWhitespace: true, legalComments: 'none' });
  const config = exportedObject(parse(code, { ecmaVersion: 'latest', sourceType: 'module' }));
  const outside = config ? code.slice(0, config.start) + code.slice(config.end) : code;
  // A file that the config writes, such as a cache or a log, would be new at every run.
  const readsFiles = /\breadFile/.test(code) && !/\b(writeFile|appendFile|createWriteStream)/.test(code);
  const standIns = new Map<string, string>();
  for (const [, text = ''] of code.matchAll(STRING))
    if (!standIns.has(text)) standIns.set(text, await standIn(text, dirname(file), readsFiles));

  const digestFor = (source: string): string => {
    const used = [outside, ...(config ? codeIn(config, [], source, code) : [])].join('\n');
    const portable = used.replace(STRING, (_string, text: string) => `"${standIns.get(text) ?? text}"`);
    return digest(JSON.stringify([portable, variablesIn(used)]));
  };
  return Object.fromEntries(sources.map((source) => [source, digestFor(source)]));
}
