// A small file system of the test's own, in a mount namespace that ends with it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createProject, type Project } from '../support/project.js';
import { sealedProject } from '../support/sealed-project.js';

/** Puts the project's store on a disk of 32 MB, and gives the path by which this process reaches it. */
async function mountSmallDisk({ dir, launcher }: Project): Promise<string> {
  const script = 'mkdir .weir && mount -t tmpfs -o size=32m tmpfs .weir && echo mounted && exec cat';
  const holder = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', script], { cwd: dir });
  onTestFinished(() => void holder.kill());
  const [said] = await Promise.race([once(holder.stdout, 'data'), once(holder.stderr, 'data')]);
  expect(String(said)).toBe('mounted\n');
  launcher.push('nsenter', `--target=${holder.pid}`, '--user', '--mount', '--preserve-credentials', '--wd');
  return `/proc/${holder.pid}/cwd/.weir`;
}

test('wherever in a run the disk fills up, the next run goes on and no row is lost or repeated', async () => {
  const project = createProject();
  const { root, origins, refuses, catchesUp } = await sealedProject(project, await mountSmallDisk(project));
  const filler = join(root, 'filler');
  for (const freeKb of [0, 40, 100, 200, 300, 450, 600, 800]) {
    const { bavail, bsize } = statfsSync(root);
    writeFileSync(filler, Buffer.alloc(bavail * bsize - freeKb * 1024));
    await refuses(/disk (that )?is full.*Free some space/, 'run');
    rmSync(filler);
    await catchesUp();
    origins.change();
  }
  await project.ok('verify');
});
