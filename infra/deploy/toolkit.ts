// The only file that loads the CDK toolkit, which takes seconds: commands import it once their checks have passed.
import { BaseCredentials, BootstrapEnvironments, type ICloudAssemblySource, Toolkit } from '@aws-cdk/toolkit-lib';
import { App, Stack } from 'aws-cdk-lib';
import type { Project } from '../project.js';
import { addStack } from '../stack.js';
import { type Account, attempt } from './account.js';

export interface Stacks {
  bootstrap(): Promise<void>;
  deploy(project: Project, envRevision: string | undefined): Promise<void>;
  /** False if there was no such stack. */
  destroy(name: string): Promise<boolean>;
}

const SHOWN_LEVELS = new Set(['error', 'warn', 'info']);

export function openStacks(account: Account, note: (text: string) => void): Stacks {
  const env = { account: account.id, region: account.region };
  const toolkit = new Toolkit({
    color: false,
    emojis: false,
    sdkConfig: { baseCredentials: BaseCredentials.custom({ provider: account.credentials, region: account.region }) },
    ioHost: {
      notify: async ({ level, message }) => {
        if (SHOWN_LEVELS.has(level) && message.trim()) note(message.trim());
      },
      // The command has asked whatever needed asking.
      requestResponse: async ({ defaultResponse }) => defaultResponse,
    },
  });

  function assemble(build: (app: App) => void): Promise<ICloudAssemblySource> {
    const synth = async ({ outdir }: { outdir?: string }) => {
      const app = new App({ outdir, analyticsReporting: false });
      build(app);
      return app.synth();
    };
    return toolkit.fromAssemblyBuilder(synth, { clobberEnv: false, resolveDefaultEnvironment: false });
  }

  return {
    async bootstrap() {
      await toolkit.bootstrap(BootstrapEnvironments.fromList([`aws://${account.id}/${account.region}`]));
    },
    async deploy(project, envRevision) {
      const assembly = await assemble((app) => addStack(app, project, env, envRevision));
      // The import takes up the table and the bucket that an earlier stack left.
      const deploymentMethod = { method: 'change-set', importExistingResources: true } as const;
      await attempt('deploy the stack', toolkit.deploy(assembly, { deploymentMethod }));
    },
    async destroy(name) {
      // A stack is deleted by name, so a config that no longer builds does not stand in the way.
      const assembly = await assemble((app) => new Stack(app, name, { env }));
      const { stacks } = await attempt('destroy the stack', toolkit.destroy(assembly));
      return stacks.some((stack) => stack.stackExisted);
    },
  };
}
