// A project that has sealed one run, and whose origins have changed since.
import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { auditor } from '../kills/audit.js';
import { changingOrigins, SOURCES } from '../kills/origins.js';
import { seeded } from '../simulation/chance.js';
import { createProject } from './project.js';

/** The bytes of every file in these folders, by path. */
export function filesIn(root: string, folders = ['data', 'commits']): Record<string, string> {
  const paths = folders.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
  );
  const files = paths.filter((path) => statSync(join(root, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(root, path), 'base64')]));
}

/** `root` is where this process finds the store. */
export async function sealedProject(project = createProject(), root = join(project.dir, '.weir')) {
  const origins = await changingOrigins(seeded(1), { pages: 25, orders: 30 });
  onTestFinished(origins.close);
  project.configure(origins.config);
  origins.change();
  await project.ok('run');
  origins.change();

  /** A run completes, and then readers see one row for each change that the origins ever made. */
  async function catchesUp(): Promise<void> {
    await project.ok('run');
    for (const source of SOURCES) {
      const owed = origins.owed[source];
      const findings = auditor(root, source, owed).audit({ settled: true });
      expect(findings).toMatchObject({ rows: owed.length, lost: [], repeated: [], faults: [] });
    }
  }

  /** The command exits 1 with this message last and no stack, and every sealed file is as it was. */
  async function refuses(message: RegExp, ...args: string[]): Promise<void> {
    const sealed = filesIn(root);
    const { stderr } = await project.exits(1, ...args);
    expect(stderr.trimEnd().split('\n').at(-1)).toMatch(new RegExp(`^weir: .*${message.source}`));
    expect(filesIn(root)).toMatchObject(sealed);
  }

  function backUp(): string {
    const backup = join(project.dir, 'backup');
    cpSync(root, backup, { recursive: true });
    return backup;
  }

  return { ...project, root, origins, catchesUp, refuses, backUp };
}
