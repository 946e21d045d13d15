// The config travels as a module of its own, so that it can be run, and compared with the original, without the engine.
import { execFile } from 'node:child_process';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { promisify } from 'node:util';
import { type BuildFailure, type BuildOptions, build, type Plugin } from 'esbuild';
import { messageOf, UsageError } from '../../shared/base/errors.js';
import { formatPath, leaves } from '../../shared/base/tree.js';
import { outlineConfig } from '../../shared/config/config.js';
import { draftConfig } from '../../shared/config/draft.js';
import type { ConfigFile } from '../../shared/config/load.js';
import { decodeSaved } from '../../shared/config/saved-text.js';
import { refuseEnvironmentReads } from './environment-reads.js';
import { DEFINE_REQUIRE, LAMBDA_BUILD, ownModule } from './esbuild-options.js';

/** esbuild leaves every import of this name unbundled, so it must be one that no package has. */
export const CONFIG_MODULE = 'weir.config.mjs';

export const CODE_FILE = /\.[cm]?[jt]s$/;
const showBigints = (_key: string, value: unknown): unknown => (typeof value === 'bigint' ? `${value}` : value);
const RESULT_FILE = 'config.json';
const EVALUATE = `
  import { writeFileSync } from 'node:fs';
  import config from './${CONFIG_MODULE}';
  writeFileSync('${RESULT_FILE}', JSON.stringify(config, ${showBigints}));
  process.exit();`;

/** Writes the module whose default export is the config, secrets unresolved, and gives its path. */
export async function writeConfigModule(config: ConfigFile, outdir: string): Promise<string> {
  const outfile = resolve(outdir, CONFIG_MODULE);
  await mkdir(outdir, { recursive: true });
  if (CODE_FILE.test(config.file)) {
    await bundleCode(config, outfile);
    await refuseDifferences(config, outdir);
  } else {
    // The draft holds only what the sources use, so a secret in an unused YAML anchor is not deployed.
    const json = JSON.stringify(draftConfig(config.raw, config.file).tree);
    await writeFile(outfile, `export default JSON.parse(${JSON.stringify(json)});\n`);
  }
  return outfile;
}

/** A script holds all its profiles and variables, so its module applies the choices that were made here. */
function entryOf({ file, chosen }: ConfigFile): BuildOptions {
  if (!chosen) return { entryPoints: [resolve(file)] };
  const contents = `
    import written from ${JSON.stringify(resolve(file))};
    import { applyChoices } from './choices.js';
    export default applyChoices(written, JSON.parse(${JSON.stringify(JSON.stringify(chosen.choices))}));`;
  return { stdin: { contents, resolveDir: ownModule('shared/config') } };
}

async function bundleCode(config: ConfigFile, outfile: string): Promise<void> {
  const { file, raw } = config;
  const { publicEnv } = outlineConfig(raw, { file }).aws;
  const values = Object.fromEntries(publicEnv.map((name) => [name, process.env[name]]));
  await build({
    ...LAMBDA_BUILD,
    ...entryOf(config),
    // The package need not be installed beside the config.
    alias: { '@weir-data/weir': ownModule('shared/config/define-config.js') },
    // If a package has several builds, this bundles the one that Node chose when it loaded the config.
    conditions: [],
    banner: { js: `${DEFINE_REQUIRE} Object.assign(process.env, ${JSON.stringify(values)});` },
    plugins: [checkedSources(publicEnv)],
    outfile,
  }).catch((error: Partial<BuildFailure>) => {
    const refusal = error.errors?.find(({ detail }) => detail instanceof UsageError)?.detail;
    throw refusal ?? new UsageError(`${file} cannot be bundled for Lambda. ${messageOf(error)}`);
  });
}

/** Loads the user's own files. Packages read variables for their own ends, and are left to `refuseDifferences`. */
function checkedSources(publicEnv: readonly string[]): Plugin {
  return {
    name: 'checked-sources',
    setup(builder) {
      builder.onLoad({ filter: CODE_FILE }, async ({ path }) => {
        if (path.split(sep).includes('node_modules')) return undefined;
        const contents = decodeSaved(await readFile(path), path);
        const loader = path.endsWith('ts') ? 'ts' : 'js';
        await refuseEnvironmentReads({ path, contents, loader }, publicEnv);
        return { contents, loader };
      });
    },
  };
}

/** Runs the bundled config as Lambda will: with none of this machine's variables, and away from the project's files. */
async function refuseDifferences({ file, raw }: ConfigFile, outdir: string): Promise<void> {
  const advice = 'A deployed config must not depend on the environment, the clock or files that it does not import.';
  await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', EVALUATE], {
    cwd: outdir,
    env: { TZ: 'UTC' },
    timeout: 30_000,
  }).catch((error: { stderr?: string }) => {
    const cause = /^\w*Error\b.*/m.exec(error.stderr ?? '')?.[0] ?? 'it did not finish';
    throw new UsageError(`${file} would not load on Lambda (${cause}). ${advice}`);
  });
  const here = valuesByKey(JSON.stringify(raw, showBigints));
  const there = valuesByKey(await readFile(join(outdir, RESULT_FILE), 'utf8'));
  const keys = [...new Set([...here.keys(), ...there.keys()])].filter((key) => here.get(key) !== there.get(key));
  if (keys.length > 0) throw new UsageError(`${file}: ${keys.join(', ')} would be different on Lambda. ${advice}`);
}

function valuesByKey(json: string): Map<string, unknown> {
  return new Map([...leaves(JSON.parse(json))].map(({ path, value }) => [formatPath(path), value]));
}
