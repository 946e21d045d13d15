// Loading on a stack, where nothing runs between messages. After a keeper's turn, and at the five-minute schedule, the
// fetcher sends a message for each destination that is behind. Whoever gets it loads for one turn, and sends the next.
//
// A lease lets one fetcher at a time load a destination, so a stack holds one connection to it. A message that finds
// the lease held is dropped: the holder looks for new commits after it has released the lease.
import pMap from 'p-map';
import { messageOf } from '../../base/errors.js';
import { type DestinationConfig, isLoadedByStack } from '../../config/destinations.js';
import { parseMessage, sendMessages } from '../../engine/state/messages.js';
import { addLoadCost } from '../../engine/state/spending.js';
import type { Engine } from '../../engine/worker/engine.js';
import { handleMessage } from '../../engine/worker/handle-message.js';
import { lastCommit, visibleCommit } from '../../output/shard-index.js';
import { readRow } from '../../store/change-row.js';
import { loaderKey, loadNoteKey } from '../../store/layout.js';
import { ifNobodyElse, isHeld, type Leased } from '../../store/lease.js';
import { delivery } from '../../store/meter/units.js';
import { scaleUsage, type Usage } from '../../store/meter/usage.js';
import { type LoadOptions, type LoadResult, loadDestination } from './load.js';
import { type LoadNote, targetOf } from './notes.js';

/** No transaction begins that would end later than this into a turn. */
const TURN_MS = 120_000;
/** An invocation has a minute left when its signal aborts. A transaction that is open then gets this much of it. */
const GRACE_MS = 45_000;
/** The least time before a load that failed or was refused is tried again. */
const RETRY_MS = 60_000;
/** Before the next turn, so that a source which seals all the time is loaded a few commits at once. */
const PAUSE_MS = 1_000;

async function isDue(engine: Engine, destination: DestinationConfig, source: string): Promise<boolean> {
  const [last, row] = await Promise.all([
    lastCommit(engine, source),
    readRow<LoadNote>(engine, loadNoteKey(source, destination.name)),
  ]);
  const note = row?.value.target === targetOf(destination) ? row.value : undefined;
  if (note?.trouble) return Math.abs(engine.clock.now() - note.trouble.at) >= RETRY_MS;
  return ((await visibleCommit(engine, source, last))?.number ?? 0) !== (note?.commit ?? 0);
}

async function dueSources(engine: Engine, destination: DestinationConfig, only?: string): Promise<string[]> {
  const sources = destination.sources.filter((source) => source === (only ?? source));
  const due = await pMap(sources, (source) => isDue(engine, destination, source), { concurrency: 8 });
  return sources.filter((_, at) => due[at]);
}

async function requestIfDue(engine: Engine, destination: DestinationConfig, only?: string, delayMs = 0): Promise<void> {
  if ((await dueSources(engine, destination, only)).length === 0) return;
  if (isHeld((await readRow<Leased>(engine, loaderKey(destination.name)))?.value, engine)) return;
  await sendMessages(engine.queue, [{ type: 'load', destination: destination.name, delayMs }]);
}

function logResult({ log }: Engine, { destination, source, status, rows, commit, ...said }: LoadResult): void {
  const about = { destination, source };
  if (said.error === undefined) log('info', 'rows were loaded', { ...about, rows, commit });
  else log('warn', 'a load did not go through', { ...about, status, error: said.error });
  for (const warning of said.warnings) log('warn', warning, about);
  if (said.expired > 0) log('warn', 'retention dropped rows before they were loaded', { ...about, rows: said.expired });
}

/** Divides the usage among the sources by their rows, and adds each share to the run that made the newest commit. */
async function charge(engine: Engine, results: readonly LoadResult[], usage: Usage): Promise<void> {
  const total = results.reduce((sum, { rows }) => sum + rows + 1, 0);
  for (const { source, rows } of results) {
    const run = (await lastCommit(engine, source))?.value.run;
    if (run !== undefined) await addLoadCost(engine, source, run, scaleUsage(usage, (rows + 1) / total));
  }
}

/** Loads within the fetcher's budget of memory, and logs and meters the load. `opening` is what the request cost. */
export function loadInFetcher(
  engine: Engine,
  destination: DestinationConfig,
  options: Omit<LoadOptions, 'folder' | 'redactor'>,
  opening: Partial<Usage>,
): Promise<LoadResult[]> {
  const { meter, memory, config, log } = engine;
  async function load(): Promise<LoadResult[]> {
    const all = { ...options, folder: '.', redactor: config.destinationRedactor };
    // A load holds a shard and a batch of rows, as a commit does.
    const results = await memory.sealing(() => loadDestination(engine, destination, all));
    for (const result of results) logResult(engine, result);
    if (meter)
      await charge(engine, results, meter.take()).catch((error: unknown) =>
        log('warn', "a load's cost was not stored", { error: messageOf(error) }),
      );
    return results;
  }
  return meter ? meter.onTab(opening, load) : load();
}

async function takeTurn(
  engine: Engine,
  destination: DestinationConfig,
  signal: AbortSignal,
  usage: Partial<Usage>,
): Promise<void> {
  const cutOff = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const startGrace = (): void => {
    timer = setTimeout(() => cutOff.abort(), GRACE_MS);
  };
  signal.addEventListener('abort', startGrace);
  try {
    const hadTurn = await ifNobodyElse(engine, loaderKey(destination.name), signal, async (stop) => {
      const sources = await dueSources(engine, destination);
      const options = { sources, signal: stop, cutOff: cutOff.signal, deadline: engine.clock.now() + TURN_MS };
      await loadInFetcher(engine, destination, options, usage);
    });
    if (hadTurn) await requestIfDue(engine, destination, undefined, PAUSE_MS);
  } finally {
    signal.removeEventListener('abort', startGrace);
    clearTimeout(timer);
  }
}

/** As `handleMessage`, for a stack that has destinations. */
export const handleWithLoads: typeof handleMessage = async (engine, body, signal, usage) => {
  const message = parseMessage(body);
  const destinations = Object.values(engine.config.destinations).filter(isLoadedByStack);
  const asked = destinations.find(({ name }) => message?.type === 'load' && message.destination === name);
  if (asked) return takeTurn(engine, asked, signal, usage ?? delivery(Buffer.byteLength(body)));
  try {
    await handleMessage(engine, body, signal, usage);
  } finally {
    // A keeper that threw may have sealed first, and one source's fault must not hold up the loads of the others.
    if (message?.type === 'keep')
      await Promise.all(destinations.map((destination) => requestIfDue(engine, destination, message.source))).catch(
        (error: unknown) => engine.log('warn', 'a load could not be requested', { error: messageOf(error) }),
      );
  }
};
