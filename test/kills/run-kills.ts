// Kills the built command over and over, and audits the store after each kill. A round is:
//
//   the origins change ─► `run`, killed a few times and then completed ─► `compact`, killed ─► `erase`, killed
//
// A rewrite that is left unfinished falls to whichever command comes next.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { LOST_TO_FAIL } from '../../shared/engine/state/task.js';
import { seeded } from '../simulation/chance.js';
import { createAim } from './aim.js';
import { auditor, type Findings } from './audit.js';
import { type Evidence, evidenceIn, hadSecondThread, type Moment, momentOf, namesIn, type Phase } from './evidence.js';
import { changingOrigins, SOURCES, USUAL_SIZE } from './origins.js';
import { watchTables } from './tables.js';

export interface KillOptions {
  /** The path of the built command. */
  cli: string;
  kills: number;
  seed: number;
  /** Multiplies the API's records. */
  scale?: number;
  /** The URL of an empty PostgreSQL database. With it, every command loads two destinations there. */
  database?: string | undefined;
  onRound?: (report: Report) => void;
}

export interface Report {
  kills: number;
  byPhase: Record<Phase, number>;
  /** Of each phase's kills, those that left a commit unfinished. */
  afterCommitPoint: Record<Phase, number>;
  /** Kills after which a glob saw a row twice, as it may while a rewrite is unfinished. */
  doubledInRewrite: number;
  /** Kills of a process that had moved its sealing to a second thread. */
  threaded: number;
  /** Kills, of any phase, that made the database roll a load back. */
  inTransaction: number;
  rounds: number;
  rows: number;
  tableRows: number;
  lost: string[];
  repeated: string[];
  faults: string[];
}

type Command = ['run' | 'compact' | 'erase', ...string[]];

const COMMAND_LIMIT_MS = 120_000;
const none = (): Report['byPhase'] => ({
  fetching: 0,
  sealing: 0,
  compaction: 0,
  erasure: 0,
  loading: 0,
  elsewhere: 0,
});

export const hasHeld = ({ lost, repeated, faults }: Report) => lost.length + repeated.length + faults.length === 0;

export async function runKills({ cli, kills, seed, scale = 1, database, onRound }: KillOptions): Promise<Report> {
  const dir = mkdtempSync(join(tmpdir(), 'weir-kills-'));
  const root = join(dir, '.weir');
  const chance = seeded(seed);
  const origins = await changingOrigins(seeded(-seed), { ...USUAL_SIZE, orders: USUAL_SIZE.orders * scale });
  const tables = database === undefined ? undefined : await watchTables(root, database);
  const aim = createAim(chance, root, origins.server, scale, tables);
  const auditors = Object.fromEntries(SOURCES.map((source) => [source, auditor(root, source, origins.owed[source])]));
  const counts = { kills: 0, byPhase: none(), afterCommitPoint: none(), doubledInRewrite: 0, rounds: 0, rows: 0 };
  const report: Report = { ...counts, threaded: 0, inTransaction: 0, tableRows: 0, lost: [], repeated: [], faults: [] };
  const isOver = () => report.kills >= kills || !hasHeld(report);

  async function audit(settled: boolean, { lastCommits }: Evidence): Promise<void> {
    const findings = SOURCES.map((source) => {
      const { kind, manifest } = lastCommits[source] ?? {};
      return auditors[source].audit({ settled, rewriting: Boolean(kind && manifest) });
    });
    const loaded: Omit<Findings, 'doubled'>[] = [];
    if (tables) for (const source of SOURCES) loaded.push(await tables.audit(source, settled, auditors[source].erased));
    report.tableRows = loaded.reduce((sum, { rows }) => sum + rows, 0);
    for (const name of ['lost', 'repeated', 'faults'] as const)
      report[name] = [...new Set([...report[name], ...[...findings, ...loaded].flatMap((found) => found[name])])];
    report.rows = findings.reduce((sum, { rows }) => sum + rows, 0);
    if (findings.some(({ doubled }) => doubled > 0)) report.doubledInRewrite++;
  }

  /** Says whether the command was killed. If it ends by itself, it must exit 0. */
  async function weir(args: string[], moment?: (signal: AbortSignal) => Promise<void>): Promise<boolean> {
    const ended = new AbortController();
    const child = spawn(process.execPath, [cli, ...args], { cwd: dir, timeout: COMMAND_LIMIT_MS });
    moment?.(ended.signal).then(
      () => child.kill('SIGKILL'),
      (error) => ended.signal.aborted || report.faults.push(`no kill was made: ${error}`),
    );
    const [[code, signal], ...output] = await Promise.all([
      once(child, 'close'),
      text(child.stdout),
      text(child.stderr),
    ]);
    ended.abort();
    if (signal === 'SIGKILL' && child.killed) return true;
    if (code !== 0) report.faults.push(`weir ${args.join(' ')} ended with ${code ?? signal}:\n${output.join('')}`);
    return false;
  }

  /** Says whether the command ended before its kill. */
  async function outlivesKill(command: Command, aimed: Phase): Promise<boolean> {
    const before = await evidenceIn(root);
    let hadCue = false;
    const killed = await weir(command, (signal) =>
      aim.moment(aimed, signal, () => {
        hadCue = true;
      }),
    );
    if (!killed) {
      if (hadCue) aim.learn(aimed, undefined);
      return true;
    }
    const after = await evidenceIn(root);
    const wasLoading = await tables?.wasCutShort();
    if (wasLoading) report.inTransaction++;
    // A run loads while it fetches and seals, so one kill may hit several phases.
    const { phase, commitPoint }: Moment =
      wasLoading && aimed === 'loading' ? { phase: aimed } : momentOf(command[0], before, after);
    aim.learn(aimed, phase);
    report.kills++;
    report.byPhase[phase]++;
    if (commitPoint === 'after') report.afterCommitPoint[phase]++;
    if (hadSecondThread(before, after)) report.threaded++;
    await audit(false, after);
    // The tables cannot be verified while an erasure has yet to reach them.
    if (chance.odds(0.2)) await weir(['verify', '--no-tables']);
    return false;
  }

  async function killUpTo(times: number, command: Command, phases: Phase[]): Promise<boolean> {
    for (let left = times; left > 0 && !isOver(); left--)
      if (await outlivesKill(command, aim.neediest(phases, report.byPhase))) return true;
    return false;
  }

  async function round(): Promise<void> {
    const isBehind = (phase: Phase) => aim.neediest([phase, 'fetching', 'sealing'], report.byPhase) === phase;
    origins.change();
    const phases: Phase[] = ['sealing', 'fetching', 'elsewhere', ...(tables ? ['loading' as const] : [])];
    // One death more, and a task that was in hand each time would be failed as their cause.
    if (!(await killUpTo(LOST_TO_FAIL - 1, ['run'], phases))) await weir(['run']);
    await audit(true, await evidenceIn(root));
    const source = chance.pick(SOURCES);
    if (isBehind('compaction'))
      await killUpTo(3, ['compact', source, '--rows', String(chance.span(40, 300))], ['compaction']);
    if (isBehind('erasure') && !isOver()) {
      const key = chance.pick(origins.liveKeys(source).filter((key) => !auditors[source].erased.has(key)));
      auditors[source].erased.add(key);
      if (!(await killUpTo(2, ['erase', source, key], ['erasure']))) await weir(['erase', source, key]);
    }
  }

  try {
    writeFileSync(
      join(dir, 'weir.config.json'),
      JSON.stringify({ ...origins.config, destinations: tables?.destinations }),
    );
    while (!isOver()) {
      await round();
      report.rounds++;
      onRound?.(report);
    }
    await weir(['run']);
    await audit(true, await evidenceIn(root));
    await weir(['verify']);
    for (const source of SOURCES)
      if (namesIn(join(root, 'staging', source)).length > 0) report.faults.push(`staging/${source} is not empty`);
    return report;
  } finally {
    origins.close();
    await tables?.close();
    rmSync(dir, { recursive: true, force: true });
  }
}
