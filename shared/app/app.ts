// The service API: everything that a command, a program or the page can do with a project and its store.
// An operation's code is imported when it is first called, so importing this file costs next to nothing.
import { openWorkspace, type Workspace, type WorkspaceOptions } from './workspace/workspace.js';

export { adoptSelection, readSelection, type Selection } from '../config/environment.js';

// The types from lower layers that appear in the operations' arguments and results.
export type { Format as ExportFormat } from '../deliver/export/export-rows.js';
export type { LoadResult } from '../deliver/load/load.js';
export type { FailedTask, RunProgress, RunSummary } from '../engine/state/summary.js';
export type { Effort } from '../engine/state/vitals/worker-watch.js';

const add = () => import('./add/add.js');
const bills = () => import('./estimate/bills.js');
const browseRows = () => import('./read/browse-rows.js');
const browseTasks = () => import('./read/browse-tasks.js');
const cancel = () => import('./runs/cancel.js');
const check = () => import('./workspace/check.js');
const choose = () => import('./workspace/choose-sources.js');
const controls = () => import('./control/controls.js');
const crawl = () => import('./runs/crawl.js');
const cursors = () => import('./control/cursors.js');
const detail = () => import('./read/detail.js');
const dismiss = () => import('./control/dismiss.js');
const doctor = () => import('./doctor/doctor.js');
const exporting = () => import('./read/export.js');
const glances = () => import('./status/glances.js');
const history = () => import('./read/history.js');
const inbound = () => import('./serve/inbound.js');
const loading = () => import('./load/load.js');
const preview = () => import('./preview/preview.js');
const rebuild = () => import('./control/rebuild.js');
const retryChosen = () => import('./control/retry-chosen.js');
const rows = () => import('./read/rows.js');
const serve = () => import('./serve/serve.js');
const start = () => import('./runs/start.js');
const status = () => import('./status/source-statuses.js');
const upkeep = () => import('./control/upkeep.js');
const wait = () => import('./runs/wait.js');
const watch = () => import('./workspace/watch-project.js');

type Operation<Args extends unknown[], Result> = (workspace: Workspace, ...args: Args) => Result;

function operations(workspace: Workspace) {
  /** An operation with one result. */
  const call =
    <Module, Args extends unknown[], Result>(
      load: () => Promise<Module>,
      pick: (module: Module) => Operation<Args, Promise<Result>>,
    ) =>
    async (...args: Args): Promise<Result> =>
      pick(await load())(workspace, ...args);

  /** An operation that yields items as it reads them. */
  const stream = <Module, Args extends unknown[], Item>(
    load: () => Promise<Module>,
    pick: (module: Module) => Operation<Args, AsyncIterable<Item>>,
  ) =>
    async function* (...args: Args): AsyncIterable<Item> {
      yield* pick(await load())(workspace, ...args);
    };

  return {
    // The project.
    check: call(check, (module) => module.checkProject),
    watchProject: call(watch, (module) => module.watchProject<void>),
    doctor: call(doctor, (module) => module.diagnose),
    configuredSources: call(choose, (module) => module.chooseConfiguredSources),
    storedSources: call(choose, (module) => module.chooseStoredSources),
    previewPage: call(preview, (module) => module.previewPage),
    previewDiff: call(preview, (module) => module.previewDiff),

    // Runs. The first five give the runs that `wait` takes.
    start: call(start, (module) => module.startRuns),
    retry: call(start, (module) => module.retryRuns),
    retryChosen: call(retryChosen, (module) => module.retryChosen),
    findRuns: call(start, (module) => module.findRuns),
    crawl: call(crawl, (module) => module.startCrawl),
    latestRun: call(start, (module) => module.latestRun),
    workerConfig: call(start, (module) => module.workerConfig),
    detachedLog: call(start, (module) => module.detachedLog),
    wait: call(wait, (module) => module.waitForRuns),
    serve: call(serve, (module) => module.serve),
    receiveRun: call(inbound, (module) => module.receiveRun),
    receiveUrls: call(inbound, (module) => module.receiveUrls),
    add: call(add, (module) => module.add),
    load: call(loading, (module) => module.load),

    // Control.
    pause: call(controls, (module) => module.pause),
    resume: call(controls, (module) => module.resume),
    cancel: call(cancel, (module) => module.cancel),
    dismiss: call(dismiss, (module) => module.dismiss),
    acceptFields: call(controls, (module) => module.acceptFields),
    cursor: stream(cursors, (module) => module.readCursor),
    cursorHistory: stream(cursors, (module) => module.readCursorHistory),
    setCursor: call(cursors, (module) => module.setCursorTo),
    restoreCursor: call(cursors, (module) => module.restoreCursor),
    clearCursor: call(cursors, (module) => module.clearCursor),
    rebuildCursor: call(cursors, (module) => module.rebuildCursor),

    // Reading. These take a name from `storedSources`, and give nothing if there is no store yet.
    status: call(status, (module) => module.readStatuses),
    runs: stream(history, (module) => module.runs),
    failed: stream(history, (module) => module.failed),
    fields: stream(history, (module) => module.fields),
    shards: stream(rows, (module) => module.shards),
    commits: stream(rows, (module) => module.commits),
    lines: call(rows, (module) => module.readLines),
    export: call(exporting, (module) => module.exportSource),

    // Reading in small parts, as the page does.
    glances: call(glances, (module) => module.readGlances),
    detail: call(detail, (module) => module.readDetail),
    run: call(detail, (module) => module.readRun),
    rowPage: call(browseRows, (module) => module.readRowPage),
    keyHistory: call(browseRows, (module) => module.readKeyHistory),
    causes: call(browseTasks, (module) => module.readCauses),
    taskPage: call(browseTasks, (module) => module.readTaskPage),
    countTasks: call(browseTasks, (module) => module.countTasks),

    // Upkeep.
    verify: call(upkeep, (module) => module.verifySources),
    compact: call(upkeep, (module) => module.compactSource),
    erase: call(upkeep, (module) => module.erase),
    reset: call(upkeep, (module) => module.reset),
    recover: call(rebuild, (module) => module.recover),
    replay: call(rebuild, (module) => module.replay),

    estimate: call(bills, (module) => module.estimate),
  };
}

export interface App extends ReturnType<typeof operations>, Pick<Workspace, 'dir' | 'project' | 'connect' | 'close'> {
  /** Opens the store if there is one, and says whether there is. */
  hasStore(): Promise<boolean>;
  /** An app on the same project with a store connection of its own, so that it is a separate worker. */
  fork(): App;
}

function appOn(workspace: Workspace): App {
  const { dir, project, connect, close } = workspace;
  return {
    ...operations(workspace),
    dir,
    project,
    connect,
    close,
    hasStore: async () => (await workspace.existingStore()) !== undefined,
    fork: () => appOn(workspace.fork()),
  };
}

/** Nothing is read or opened until an operation needs it. Call `close` when done. */
export function openApp(options: WorkspaceOptions): App {
  return appOn(openWorkspace(options));
}
