import { mkdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createProject, type Project } from '../support/project.js';

/** A project in which the built package and the CDK can be imported by name. */
export function projectWithWeir(): Project {
  const project = createProject();
  project.write('package.json', '{"type":"module"}');
  const modules = join(project.dir, 'node_modules');
  mkdirSync(join(modules, '@weir-data'), { recursive: true });
  symlinkSync(resolve('.'), join(modules, '@weir-data/weir'));
  for (const name of ['aws-cdk-lib', '@types']) symlinkSync(resolve('node_modules', name), join(modules, name));
  return project;
}
