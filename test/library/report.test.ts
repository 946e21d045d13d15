import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';
import { expect, test } from 'vitest';
import { ROOT, runNode } from '../infra/support/weir-command.js';
import { scratchFolder } from '../support/stores.js';

// After a change that is meant, `npm run api:update` writes the report again.
test('library/weir.api.md is the API that is built', async () => {
  const [folder, entry] = [scratchFolder(), join(ROOT, 'dist/library/index.d.ts')];
  const compilerOptions = { module: 'nodenext', target: 'es2023', skipLibCheck: true, types: ['node'] };
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(ROOT, 'package.json'),
    configObject: {
      projectFolder: ROOT,
      mainEntryPointFilePath: entry,
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      apiReport: { enabled: true, reportFolder: folder, reportTempFolder: join(folder, 'draft') },
      newlineKind: 'lf',
    },
  });
  Extractor.invoke(config, {
    localBuild: true,
    messageCallback: (message) => Object.assign(message, { handled: true }),
  });
  await expect(readFileSync(join(folder, 'weir.api.md'), 'utf8')).toMatchFileSnapshot('../../library/weir.api.md');
});

const NOTE_IMPORTS = `
  import { writeSync } from 'node:fs';
  export const load = (url, context, next) => (writeSync(1, url + '\\n'), next(url, context));`;

async function packagesLoadedBy(code: string) {
  const hooks = JSON.stringify(`data:text/javascript,${encodeURIComponent(NOTE_IMPORTS)}`);
  const script = `(await import('node:module')).register(${hooks}); const api = await import('@weir-data/weir'); ${code}`;
  const { stdout, stderr } = await runNode(['--input-type=module', '--eval', script], ROOT, {});
  expect(stderr).toBe('');
  return [...new Set(stdout.match(/(?<=node_modules\/)[^/]+/g))];
}

test('the import loads one small package, and an embedded client neither the CDK nor the AWS SDK', async () => {
  const options = { dir: scratchFolder(), config: { sources: { s: { type: 'site' } } } };
  const [bare, embedded] = await Promise.all(
    ['', `await (await api.openWeir(${JSON.stringify(options)})).run('s');`].map(packagesLoadedBy),
  );
  expect(bare).toEqual(['lossless-json']);
  expect(embedded).toContain('better-sqlite3');
  expect(embedded.filter((name) => /aws|smithy/.test(name))).toEqual([]);
});
