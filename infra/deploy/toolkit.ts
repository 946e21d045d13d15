// The only file that loads the CDK toolkit, which takes seconds: commands import it once their checks have passed.
import { setDefaultAutoSelectFamilyAttemptTimeout } from 'node:net';
import {
  BaseCredentials,
  BootstrapEnvironments,
  DiffMethod,
  type ICloudAssemblySource,
  Toolkit,
} from '@aws-cdk/toolkit-lib';
import { App } from 'aws-cdk-lib';
import { CONNECT_OPTIONS } from '../../shared/base/connecting.js';
import { type Account, attempt } from '../../shared/store/backends/aws/account.js';
import type { Prepared } from '../bundle/project.js';
import { addCanaryStack, addStack, addStackOf, emptyStack } from '../constructs/stack.js';
import { withAdvice } from './advice.js';
import type { Canary, Resources, StackSettings } from './canary/template.js';

/** How a template differs from the deployed one. */
export interface TemplateDiff {
  resources: { id: string; type: string | undefined; change: string }[];
  /** Whether a permission is granted or taken away. */
  changesIam: boolean;
  /** The CDK's own report, with a table of the IAM statements. */
  text: string;
}

export interface Stacks {
  diff(prepared: Prepared): Promise<TemplateDiff>;
  bootstrap(): Promise<void>;
  deploy(prepared: Prepared): Promise<void>;
  /** Gives the numbers of the fetcher's two versions. */
  deployCanary(prepared: Prepared, beside: Omit<Canary, 'candidate'>): Promise<{ stable?: string; candidate?: string }>;
  restore(name: string, resources: Resources): Promise<void>;
  /** False if there was no such stack. */
  destroy(name: string, settings: StackSettings): Promise<boolean>;
}

/** The code of the toolkit's message that holds a stack's differences. */
const DIFF_REPORT = 'CDK_TOOLKIT_I4002';
const CHANGES: Record<string, string> = {
  WILL_CREATE: 'add',
  WILL_DESTROY: 'remove',
  WILL_ORPHAN: 'orphan',
  WILL_REPLACE: 'replace',
  MAY_REPLACE: 'mayReplace',
};
const SHOWN_LEVELS = new Set(['error', 'warn', 'info']);
/** The toolkit otherwise looks only every 5 s whether the stack is ready. */
const POLLING = { stackEventPollingInterval: 2_000 };

export function openStacks(account: Account, note: (text: string) => void): Stacks {
  const env = { account: account.id, region: account.region };
  // The toolkit makes its own clients, so this is set for the whole process, which is the command's.
  setDefaultAutoSelectFamilyAttemptTimeout(CONNECT_OPTIONS.autoSelectFamilyAttemptTimeout);
  const notes: string[] = [];
  let diffReport = '';
  const toolkit = new Toolkit({
    color: false,
    emojis: false,
    sdkConfig: { baseCredentials: BaseCredentials.custom({ provider: account.credentials, region: account.region }) },
    ioHost: {
      notify: async ({ level, message, action, code }) => {
        if (code === DIFF_REPORT) diffReport = message.trim();
        // The rest of what a diff says repeats that report, or asks for an approval that nobody is to give.
        if (action === 'diff') return;
        if (!SHOWN_LEVELS.has(level) || !message.trim()) return;
        notes.push(message);
        note(message.trim());
      },
      // The command has already asked the user for any approval.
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

  async function deploy(build: (app: App) => void): Promise<Record<string, string>> {
    // The import adopts the table and the bucket that an earlier stack left behind.
    const deploymentMethod = { method: 'change-set', importExistingResources: true } as const;
    const deploying = toolkit.deploy(await assemble(build), { deploymentMethod, ...POLLING });
    const { stacks } = await attempt('deploy the stack', deploying).catch((error: unknown) => {
      throw withAdvice(error, notes);
    });
    return stacks[0]?.outputs ?? {};
  }

  return {
    async diff(prepared) {
      const assembly = await assemble((app) => addStack(app, prepared, env));
      const comparing = toolkit.diff(assembly, { method: DiffMethod.TemplateOnly() });
      const diffs = Object.values(await attempt('compare the stack', comparing));
      const resources = diffs.flatMap((diff) =>
        Object.entries(diff.resources.changes).map(([id, { newResourceType, oldResourceType, changeImpact }]) => ({
          id,
          type: newResourceType ?? oldResourceType,
          change: CHANGES[changeImpact] ?? 'update',
        })),
      );
      return { resources, changesIam: diffs.some(({ iamChanges }) => iamChanges.hasChanges), text: diffReport };
    },
    async bootstrap() {
      await toolkit.bootstrap(BootstrapEnvironments.fromList([`aws://${account.id}/${account.region}`]));
    },
    async deploy(prepared) {
      await deploy((app) => addStack(app, prepared, env));
    },
    async deployCanary(prepared, beside) {
      const app = new App({ analyticsReporting: false });
      const { artifactId } = addStack(app, prepared, env);
      const candidate: Resources = app.synth().getStackArtifact(artifactId).template.Resources;
      return deploy((joint) => addCanaryStack(joint, prepared, { ...beside, candidate }, env));
    },
    async restore(name, resources) {
      await deploy((app) => addStackOf(app, name, resources, env));
    },
    async destroy(name, settings) {
      // A stack is deleted by name, so a config that no longer builds does not stand in the way.
      const assembly = await assemble((app) => emptyStack(app, name, env, settings));
      const { stacks } = await attempt('destroy the stack', toolkit.destroy(assembly, POLLING));
      return stacks.some((stack) => stack.stackExisted);
    },
  };
}
