// Calls a user's hook. A hook cannot be interrupted, but the worker can stop waiting for one: after `hookTimeout`, which
// fails the task, or shortly after the worker was told to stop, which gives the task back.
import { AsyncLocalStorage } from 'node:async_hooks';
import { formatDuration } from '../base/display.js';
import { messageOf } from '../base/errors.js';
import { Failure, Postponed } from '../base/failures.js';
import type { HookContext, Hooks, SourceOptions } from '../base/options/source-options.js';
import { type JsonValue, parseJson, toJson } from '../base/records/json.js';

/** How long a task's hooks may go on once the worker is stopping, so that quick ones still keep their rows. */
const GRACE_MS = 2_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The worker stopped while a hook was still running. */
export class HookLeft extends Postponed {
  constructor(name: keyof Hooks) {
    super(0, `The ${name} hook was still running when the worker stopped.`);
  }
}

/** Carries the worker's stop signal to each hook call, including those of `parse` deep inside a source. */
const stopping = new AsyncLocalStorage<{ signal: AbortSignal; leaveAt?: number }>();

/** Runs one task, and stops waiting for its hooks shortly after the signal aborts. */
export function leavingHooksOn<T>(signal: AbortSignal, task: () => Promise<T>): Promise<T> {
  return stopping.run({ signal }, task);
}

function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | null | undefined)?.then === 'function';
}

function failureOf(name: keyof Hooks, error: unknown): Failure {
  // A `parse` hook that throws may have been given a broken body, which another try can mend.
  return name === 'parse'
    ? new Failure('parse', `The parse hook failed: ${messageOf(error)}`)
    : new Failure('fatal', `The ${name} hook threw: ${messageOf(error)}`);
}

function inTime<T>(name: keyof Hooks, timeoutMs: number, result: PromiseLike<T>): Promise<T> {
  const task = stopping.getStore();
  const timers: NodeJS.Timeout[] = [];
  let leave = (): void => {};
  return new Promise<T>((resolve, reject) => {
    const late = (): void =>
      reject(new Failure('fatal', `The ${name} hook took longer than \`hookTimeout\` (${formatDuration(timeoutMs)}).`));
    timers.push(setTimeout(late, Math.min(timeoutMs, LONGEST_TIMER_MS)));
    if (task) {
      leave = () => {
        task.leaveAt ??= performance.now() + GRACE_MS;
        timers.push(setTimeout(() => reject(new HookLeft(name)), Math.max(0, task.leaveAt - performance.now())));
      };
      if (task.signal.aborted) leave();
      else task.signal.addEventListener('abort', leave);
    }
    result.then(resolve, (error: unknown) => reject(failureOf(name, error)));
  }).finally(() => {
    timers.forEach(clearTimeout);
    task?.signal.removeEventListener('abort', leave);
  });
}

/** `url` is the task's. */
export function hookContext(
  { name, hookValues }: Pick<SourceOptions, 'name' | 'hookValues'>,
  url: string,
): HookContext {
  return { source: name, url, vars: {}, secrets: {}, ...hookValues, parseJson };
}

/** Gives what the hook returns, or throws a `Failure` that names the hook, or `HookLeft`. */
export async function callHook<T>(name: keyof Hooks, timeoutMs: number, call: () => T | Promise<T>): Promise<T> {
  let result: T | Promise<T>;
  try {
    result = call();
  } catch (error) {
    throw failureOf(name, error);
  }
  return isPromise(result) ? inTime(name, timeoutMs, result as Promise<T>) : result;
}

/** The path of the first promise inside a value, which `toJson` has shown to be neither circular nor deep. */
function promiseIn(value: unknown): string[] | undefined {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || 'toJSON' in value) return undefined;
  if (isPromise(value)) return [];
  for (const [key, inner] of Object.entries(value)) {
    const path = promiseIn(inner);
    if (path) return [key, ...path];
  }
  return undefined;
}

/** A hook's result as JSON. A promise inside it is refused, since it would be written as `{}`. */
export function hookJson(name: keyof Hooks, result: unknown): JsonValue {
  let json: JsonValue;
  try {
    json = toJson(result);
  } catch (error) {
    throw failureOf(name, error);
  }
  const path = promiseIn(result);
  if (path)
    throw new Failure('fatal', `The ${name} hook gave a promise at "${path.join('.')}". Put \`await\` before it.`);
  return json;
}
