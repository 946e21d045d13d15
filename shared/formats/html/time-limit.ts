// A regex or an XPath can take time out of all proportion to a page, and neither has steps that Weir could count. Only
// a script's timeout can interrupt them without a second thread of JavaScript, so they are called from within a script.
import { createContext, Script } from 'node:vm';
import { Failure } from '../../base/failures.js';
import { overLimit } from './limits.js';

const MAX_SECONDS = 5;

const callWork = new Script('work()');
const context = createContext({});

/** Throws a `Failure` if `work` takes too long. It is then stopped at any point, so it must change only its own page. */
export function withinTimeLimit<T>(work: () => T, seconds = MAX_SECONDS): T {
  context.work = work;
  const before = process.cpuUsage();
  try {
    return callWork.runInContext(context, { timeout: seconds * 1000, displayErrors: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    const failure = overLimit(seconds, 'seconds for a rule with a `regex`, an `xpath` or a JSONPath');
    const { user, system } = process.cpuUsage(before);
    // A process that was asleep or starved for most of the time has shown nothing about the page, which is tried again.
    throw (user + system) / 1e6 < seconds / 4 ? new Failure('parse', failure.message) : failure;
  } finally {
    context.work = undefined;
  }
}
