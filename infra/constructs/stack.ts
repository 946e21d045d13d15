import { type App, CfnOutput, CfnResource, DefaultStackSynthesizer, type Environment, Fn, Stack } from 'aws-cdk-lib';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { stackName } from '../../shared/config/stack-name.js';
import type { Prepared } from '../bundle/project.js';
import {
  type Canary,
  canaryResources,
  type Resources,
  releaseOf,
  type StackSettings,
  versionId,
} from '../deploy/canary/template.js';
import { Weir } from './weir.js';

export function emptyStack(app: App, name: string, env: Environment, { qualifier, tags }: StackSettings = {}): Stack {
  const description = 'Weir: fetches, seals and schedules the sources of one config';
  return new Stack(app, name, { env, description, tags, synthesizer: new DefaultStackSynthesizer({ qualifier }) });
}

/** The stack of `weir deploy` and of `cdk deploy`. Its ids are the same for both, so either can update it. */
export function addStack(app: App, prepared: Prepared, env: Environment): Stack {
  const { outline } = prepared.project;
  const stack = emptyStack(app, stackName(outline), env, outline.aws);
  new Weir(stack, 'Weir', { prepared });
  return stack;
}

/** A stack of just these resources, whose code has been uploaded before. */
export function addStackOf(app: App, name: string, resources: Resources, env: Environment): Stack {
  const stack = emptyStack(app, name, env, releaseOf(resources)?.stack);
  for (const [id, { Type, Properties, ...attributes }] of Object.entries(resources)) {
    const resource = new CfnResource(stack, id, { type: Type, properties: Properties });
    resource.overrideLogicalId(id);
    for (const [key, value] of Object.entries(attributes)) resource.addOverride(key, value);
  }
  return stack;
}

export function addCanaryStack(app: App, { project }: Prepared, canary: Canary, env: Environment): Stack {
  const stack = addStackOf(app, stackName(project.outline), canaryResources(canary), env);
  // The scheduler's code is uploaded too. It is not run until a promotion, and a promotion cannot build it.
  for (const [name, path] of Object.entries(project.bundles)) if (path) new Asset(stack, name, { path });
  for (const side of ['stable', 'candidate'] as const) {
    new CfnOutput(stack, side, { value: Fn.getAtt(versionId(canary[side]), 'Version').toString() });
  }
  return stack;
}
