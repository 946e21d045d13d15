// What the checks of `weir doctor` share. A check is a function that lists probes, and a probe tries one thing.
import pMap from 'p-map';
import { messageOf } from '../../base/errors.js';

export interface Verdict {
  /** A warning is something that may pass by itself, or that could not be tried. */
  status: 'ok' | 'warning' | 'failed';
  message: string;
  remedy?: string | undefined;
}

/** The result of one probe. These names are printed by `--json`, and are what the fetcher answers with. */
export interface Diagnosis extends Verdict {
  /** The name of the check, such as `secret`. */
  check: string;
  /** What was tried, such as `${ssm:/shop/token}`. */
  subject: string;
}

export interface Probe {
  subject: string;
  /** Gives a verdict, or the message of a success. A probe that throws has failed. */
  run(): Promise<Verdict | string>;
}

export type Check<Context> = (context: Context) => Probe[] | Promise<Probe[]>;

/** No probe starts later than this, so that a config with thousands of origins is still answered in about a minute. */
const START_WITHIN_MS = 45_000;
const PROBES_AT_ONCE = 16;

export const failure = (error: unknown): Verdict => ({ status: 'failed', message: messageOf(error) });

/** Runs the checks side by side, and gives their results in the order of the list. One failure stops no other probe. */
export async function runChecks<Context>(
  checks: Record<string, Check<Context>>,
  context: Context,
  explain: (error: unknown) => Verdict = failure,
): Promise<Diagnosis[]> {
  const lastStart = performance.now() + START_WITHIN_MS;

  async function verdictOf(probe: Probe): Promise<Verdict> {
    if (performance.now() > lastStart) return { status: 'warning', message: 'Not tried, as the time ran out.' };
    const result = await probe.run().catch(explain);
    return typeof result === 'string' ? { status: 'ok', message: result } : result;
  }

  async function runCheck([check, listProbes]: [string, Check<Context>]): Promise<Diagnosis[]> {
    try {
      const diagnose = async (probe: Probe): Promise<Diagnosis> => ({
        check,
        subject: probe.subject,
        ...(await verdictOf(probe)),
      });
      return await pMap(await listProbes(context), diagnose, { concurrency: PROBES_AT_ONCE });
    } catch (error) {
      return [{ check, subject: '', ...explain(error) }];
    }
  }

  return (await Promise.all(Object.entries(checks).map(runCheck))).flat();
}
