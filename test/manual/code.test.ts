import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { projectWithWeir } from './installed.js';
import { PAGES } from './pages.js';

const WRONG = "import { openWeir } from '@weir-data/weir';\nawait openWeir({ folder: '.' });";

test("the manual's code fits the package's types, and a wrong option does not", () => {
  const project = projectWithWeir();
  const files = PAGES.flatMap(({ path, blocks }) =>
    blocks('ts', 'js').map((code, index) => project.write(`${path}.${index}.ts`, code)),
  );
  expect(files.length).toBeGreaterThan(3);
  const compilerOptions = { module: 'nodenext', strict: true, skipLibCheck: true, noEmit: true, types: ['node'] };
  project.write(
    'tsconfig.json',
    JSON.stringify({ compilerOptions, files: [...files, project.write('wrong.ts', WRONG)] }),
  );

  const tsc = [resolve('node_modules/typescript/bin/tsc'), '--pretty', 'false'];
  const { stdout } = spawnSync(process.execPath, tsc, { cwd: project.dir, encoding: 'utf8' });
  expect(stdout.trim().split('\n')).toEqual([expect.stringMatching(/^wrong\.ts.*'folder'/)]);
});
