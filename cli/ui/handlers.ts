// Answers the page's calls, each through the service API.
import * as z from 'zod';
import type { App } from '../../shared/app/app.js';
import type { Glance } from '../../shared/app/read/detail-types.js';
import type { PendingRuns } from '../../shared/app/runs/start.js';
import { UsageError } from '../../shared/base/errors.js';
import type { Log } from '../../shared/base/log.js';
import { commandLine, type Flags } from '../command-line.js';
import { type CallName, type Calls, DOWNLOAD_FORMATS, type Overview, type SourceView } from './calls.js';
import type { Downloads } from './downloads.js';
import type { Workers } from './workers.js';

/** On AWS each look is billed, and a batch is ten times as long. */
const PACE = { embedded: { pollMs: 1_000, smoothMs: 10_000 }, aws: { pollMs: 10_000, smoothMs: 100_000 } };

export interface Session {
  flags: Flags;
  /** The sources that the command named. With none, the page has those of the config as it is now. */
  named: readonly string[];
  config: { version: number; fault: string | null };
  workers: Workers;
  downloads: Downloads;
  log: Log;
}

const source = z.string();
const run = z.string().min(1).optional();
const seq = z.int().min(0).optional();
const limit = z.int().min(1).max(200);
const flag = z.boolean().optional();
const bound = z.string().optional();
const choice = { source, ids: z.array(z.string()).optional(), cause: z.string().optional() };

/** The objects are strict, since a misspelt `cause` would otherwise choose every task. */
const INPUTS: { [Name in CallName]: z.ZodType<Calls[Name]['input']> } = {
  overview: z.strictObject({}),
  detail: z.strictObject({ source, runs: z.int().min(1) }),
  run: z.strictObject({ source, id: z.string().max(200) }),
  rows: z.strictObject({ source, from: seq, run, limit }),
  key: z.strictObject({ source, key: z.string(), from: seq }),
  causes: z.strictObject({ source, run }),
  tasks: z.strictObject({ ...choice, run, skip: z.int().min(0), limit }),
  countTasks: z.strictObject(choice),
  download: z.strictObject({ source, format: z.enum(DOWNLOAD_FORMATS), latest: z.boolean() }),
  start: z.strictObject({ source, full: flag, from: bound, to: bound, accept: flag, allowDeletes: flag }),
  retry: z.strictObject(choice),
  dismiss: z.strictObject(choice),
  pause: z.strictObject({ source }),
  resume: z.strictObject({ source }),
  cancel: z.strictObject({ source, id: z.string() }),
  acceptFields: z.strictObject({ source }),
};

export const isCallName = (name: string): name is CallName => Object.hasOwn(INPUTS, name);

const sourcesOf = async (app: App, { named }: Session): Promise<readonly string[]> =>
  named.length > 0 ? named : app.storedSources([]);

function viewOf(glance: Glance, { flags, workers }: Session): SourceView {
  const run = glance.run && { source: glance.source, id: glance.run.id };
  const view = { ...glance, runCommand: commandLine(flags, 'run', glance.source), workerFault: null };
  if (!run) return view;
  // While some other process works on the run, the fault of one that the page started does not matter.
  if (glance.activity !== 'killed' && glance.activity !== 'starting') return view;
  if (!workers.isWorking(run)) return { ...view, workerFault: workers.faultOf(run) ?? null };
  // The process that was started for the run has not yet taken it up.
  const findings = glance.findings.filter(({ check, level }) => check !== 'stalled-run' || level === 'problem');
  return { ...view, activity: 'starting', findings };
}

async function overview(app: App, session: Session): Promise<Overview> {
  const { flags, config } = session;
  const { outline } = await app.project();
  const glances = await app.glances(await sourcesOf(app, session), (...words) => commandLine(flags, ...words));
  return {
    project: outline.name,
    place: flags.aws ? `AWS, stage ${outline.aws.stage}` : 'this machine',
    isAws: flags.aws ?? false,
    ...PACE[flags.aws ? 'aws' : 'embedded'],
    configVersion: config.version,
    configFault: config.fault,
    sources: glances.map((glance) => viewOf(glance, session)),
  };
}

/** The page ignores what an action gives. */
type ResultOf<Name extends CallName> = Calls[Name]['result'] extends null ? unknown : Calls[Name]['result'];

type Handlers = { [Name in CallName]: (input: Calls[Name]['input']) => Promise<ResultOf<Name>> };

function handlersOn(app: App, session: Session): Handlers {
  const { workers, downloads, log } = session;
  /** There is no config if a deployed stack does the work. */
  const work = ({ runs, config }: PendingRuns): void => {
    if (config) for (const each of runs) workers.start(each);
  };

  /** A worker reads the config as it is saved, so it would leave the run open and unworked. */
  const refuseFaultyConfig = (): void => {
    if (session.config.fault !== null && !session.flags.aws) throw new UsageError('Mend the config first.');
  };

  return {
    overview: () => overview(app, session),
    detail: ({ source, runs }) => app.detail(source, { runs }),
    run: async ({ source, id }) => (await app.run(source, id)) ?? null,
    rows: ({ source, ...query }) => app.rowPage(source, query),
    key: ({ source, ...query }) => app.keyHistory(source, query),
    causes: ({ source, ...query }) => app.causes(source, query),
    tasks: ({ source, ...query }) => app.taskPage(source, query),
    countTasks: ({ source, ...query }) => app.countTasks(source, query),
    download: async (wanted) => downloads.offer(wanted),

    async start({ source, ...options }) {
      refuseFaultyConfig();
      work(await app.start([source], options));
    },
    async retry({ source, ...chosen }) {
      refuseFaultyConfig();
      const isAll = (chosen.ids ?? chosen.cause) === undefined;
      work(await (isAll ? app.retry([source]) : app.retryChosen(source, chosen)));
    },
    dismiss: ({ source, ...chosen }) => app.dismiss(source, chosen),
    pause: ({ source }) => app.pause(source),
    async resume({ source }) {
      await app.resume(source);
      // The process that began the run may be gone. If it is not, the two share the work.
      for await (const { id, status } of app.runs(source, { limit: 2 }))
        if (status === 'open' && !session.flags.aws) workers.start({ source, id });
    },
    async cancel({ source, id }) {
      const [glance] = await app.glances([source], () => '');
      if (glance?.run?.id !== id) throw new UsageError(`The run ${id} has ended already.`);
      const worker = app.fork();
      await worker.cancel(source, { log }).finally(worker.close);
    },
    acceptFields: ({ source }) => app.acceptFields([source]),
  };
}

/** Throws a `UsageError` if the input does not fit the call, or names a source that the page does not have. */
export async function answerCall<Name extends CallName>(
  app: App,
  session: Session,
  name: Name,
  given: unknown,
): Promise<unknown> {
  const parsed = INPUTS[name].safeParse(given);
  if (!parsed.success) throw new UsageError(z.prettifyError(parsed.error));
  const { source } = parsed.data as { source?: string };
  if (source !== undefined && !(await sourcesOf(app, session)).includes(source))
    throw new UsageError(`There is no source "${source}" here.`);
  return (await handlersOn(app, session)[name](parsed.data)) ?? null;
}
