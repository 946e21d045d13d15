import { type App, type Environment, Stack } from 'aws-cdk-lib';
import { Weir } from './constructs/weir.js';
import { stackName } from './names.js';
import type { Project } from './project.js';

/** The stack of `weir deploy` and of `cdk deploy`. Its ids are the same for both, so either can update it. */
export function addStack(app: App, project: Project, env: Environment, envRevision?: string): Stack {
  const { outline } = project;
  const stack = new Stack(app, stackName(outline), { env, description: `Weir: the sources of ${outline.name}` });
  new Weir(stack, 'Weir', { prepared: { project, envRevision } });
  return stack;
}
