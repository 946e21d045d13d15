import { createInterface } from 'node:readline';
import { UsageError, WeirError } from '../../shared/base/errors.js';
import type { LogFields, LogLevel } from '../../shared/base/log.js';
import { printable } from '../../shared/base/terminal-text.js';

/** Results go to standard output, and all else to standard error. */
export interface Output {
  /** With `--json`, or with no `text`, the value as a line of JSON. */
  result(value: object, text?: string): Promise<void>;
  /**
   * Resolves once the lines are written, so a slow reader slows the writer. Gives false if the reader has closed the
   * pipe.
   */
  lines(lines: readonly string[]): Promise<boolean>;
  note(text: string): void;
  /** A line of JSON on standard error. */
  entry(level: LogLevel, message: string, fields?: LogFields): void;
  /** Whether there is a terminal for `live`. */
  readonly isLive: boolean;
  /** Replaces the lines that stay beneath everything else. */
  live(lines: readonly string[]): void;
  confirm(question: string): Promise<boolean>;
}

const CLEAR_BELOW = '\x1b[J';
const upLines = (count: number): string => `\r\x1b[${count}A`;

async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY)
    throw new UsageError(`${question} There is no terminal to ask on, so add --yes to say yes.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.on('close', () => resolve('')).question(`${question} [y/N] `, resolve);
  });
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

export function createOutput(json: boolean, jsonNotes = false): Output {
  const { stdout, stderr } = process;
  const isLive = !jsonNotes && stderr.isTTY === true && process.env.TERM !== 'dumb';
  let shown: readonly string[] = [];
  let isRead = true;

  function live(lines: readonly string[]): void {
    if (!isLive || lines.length + shown.length === 0) return;
    const erase = shown.length > 0 ? upLines(shown.length) + CLEAR_BELOW : '';
    // A line that wrapped, or scrolled off the top, could not be erased again.
    shown = lines
      .slice(0, Math.max(1, (stderr.rows || 24) - 2))
      .map((line) => line.slice(0, (stderr.columns || 80) - 1));
    stderr.write(erase + shown.map((line) => `${line}\n`).join(''));
  }

  function aboveLive<T>(write: () => T): T {
    const kept = shown;
    live([]);
    const result = write();
    live(kept);
    return result;
  }

  async function lines(texts: readonly string[]): Promise<boolean> {
    if (!isRead || texts.length === 0) return isRead;
    const error = await aboveLive(
      () =>
        new Promise<NodeJS.ErrnoException | null | undefined>((left) =>
          stdout.write(`${printable(texts.join('\n'))}\n`, left),
        ),
    );
    if (error && error.code !== 'EPIPE') throw new WeirError(`Cannot write to standard output: ${error.message}`);
    isRead = !error;
    return isRead;
  }

  const say = (text: string): void => void aboveLive(() => stderr.write(`${printable(text)}\n`));
  const entry: Output['entry'] = (level, message, fields) =>
    say(JSON.stringify({ time: new Date().toISOString(), level, message, ...fields }));

  return {
    result: async (value, text) => void (await lines([json || text === undefined ? JSON.stringify(value) : text])),
    lines,
    note: jsonNotes ? (text) => entry('info', text.trim()) : say,
    entry,
    isLive,
    live,
    confirm,
  };
}
