import type { expect } from 'vitest';
import type { Handler, Origin } from '../../support/origin.js';
import type { Deployment } from './deployment.js';

/** Each file in ../cases exports one of these. All their sources are deployed together, and then checked a few at a time. */
export interface StackCase {
  title: string;
  /** What this machine lacks for it. The case is then skipped, except in CI, where it fails. */
  missing?: string | undefined;
  /** It would disturb the others, so it runs after them. */
  alone?: boolean;
  /** `serve` starts a loopback server that stays up for the whole suite. */
  prepare(serve: (handler: Handler) => Promise<Origin>): Promise<PreparedCase>;
}

export interface PreparedCase {
  /** Named as in no other case. A hook is copied into the config as text, so it must be a self-contained arrow function. */
  sources: Record<string, object>;
  destinations?: Record<string, object>;
  /** Set for `weir deploy` and for no other command. */
  env?: Record<string, string>;
  /** `poll` is this test's `expect.poll`: the imported one cannot tell concurrent tests apart. */
  check(stack: Deployment, poll: typeof expect.poll): Promise<void>;
  /** Called when the whole suite is over. */
  close?(): Promise<void>;
}
