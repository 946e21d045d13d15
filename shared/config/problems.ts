// Turns what zod finds into sentences for the person who wrote the config.
import * as z from 'zod';
import { UsageError } from '../base/errors.js';
import { formatPath, isMapping, type KeyPath } from '../base/tree.js';
import { suggest } from './nearest.js';

export interface Problem {
  path: KeyPath;
  message: string;
  /** Set if it is the key's name that is wrong, whatever its value. */
  inName?: boolean;
  /** Set if all that is wrong is a variable that `--var` has yet to give. */
  awaitsValue?: boolean;
}

type Issue = z.core.$ZodIssue;

const MOST_SHOWN = 50;

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
  record: 'a mapping',
};

function either(choices: readonly unknown[]): string {
  const words = [...new Set(choices.map(String))];
  return words.length > 1 ? `${words.slice(0, -1).join(', ')} or ${words.at(-1)}` : words.join('');
}

/** The message for an issue whose schema has none of its own. Unknown keys get a line each. */
function describe(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'unrecognized_keys': {
      const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
      return issue.keys.map((key) => `unknown key; ${suggest(key, known)}`).join('\n');
    }
    case 'invalid_type':
      return `expected ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `expected ${either(issue.values)}`;
    case 'invalid_union':
      return Array.isArray(issue.options) ? `expected ${either(issue.options)}` : '';
    case 'too_small':
      if (issue.origin !== 'number') return issue.minimum === 1 ? 'this cannot be empty' : undefined;
      return issue.inclusive ? `expected ${issue.minimum} or more` : `expected more than ${issue.minimum}`;
    case 'too_big':
      return issue.origin === 'number'
        ? `expected ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`
        : undefined;
    default:
      return undefined;
  }
}

/** True if a union's branch was for another kind of value altogether, so that its complaints would mislead. */
function isOtherKind(branch: readonly Issue[]): boolean {
  return branch.some(
    (issue) =>
      issue.path.length === 0 &&
      (issue.code === 'invalid_type' ||
        issue.code === 'invalid_value' ||
        (issue.code === 'invalid_union' && issue.errors.length > 0 && issue.errors.every(isOtherKind))),
  );
}

function flattenUnion(issue: z.core.$ZodIssueInvalidUnion, path: KeyPath): Problem[] {
  const flatten = (branch: readonly Issue[]): Problem[] => branch.flatMap((inner) => flattenIssue(inner, path));
  const [closest] = issue.errors
    .filter((branch) => !isOtherKind(branch))
    .map(flatten)
    .sort((a, b) => a.length - b.length);
  if (closest) return closest;
  const choices = issue.errors.flatMap(flatten).map(({ message }) => message.replace(/^expected /, ''));
  return [{ path, message: issue.message || `expected ${[...new Set(choices)].join(', or ')}` }];
}

function flattenIssue(issue: Issue, base: KeyPath): Problem[] {
  const path = [...base, ...issue.path];
  if (issue.code === 'invalid_union') return flattenUnion(issue, path);
  if (issue.code === 'invalid_key') return issue.issues.map(({ message }) => ({ path, message, inName: true }));
  if (issue.code !== 'unrecognized_keys') return [{ path, message: issue.message }];
  const lines = issue.message.split('\n');
  return issue.keys.map((key, index) => ({
    path: [...path, key],
    message: lines[index] ?? issue.message,
    inName: true,
  }));
}

export interface Checked<T> {
  /** Absent if there are problems. */
  value?: T;
  problems: Problem[];
}

export function check<T>(schema: z.ZodType<T>, value: unknown, path: KeyPath = []): Checked<T> {
  const result = schema.safeParse(value, { error: describe });
  if (result.success) return { value: result.data, problems: [] };
  return { problems: result.error.issues.flatMap((issue) => flattenIssue(issue, path)) };
}

/** Adds the value that was written to a message that says only what was expected. */
export function withWritten(problem: Problem, written: unknown, isPrivate = false): Problem {
  if (problem.inName || !problem.message.startsWith('expected ')) return problem;
  if (written === undefined) return { ...problem, message: `missing; ${problem.message}` };
  if (isPrivate || isMapping(written) || Array.isArray(written) || typeof written === 'function') return problem;
  const shown = typeof written === 'string' ? JSON.stringify(written.slice(0, 100)) : String(written);
  return { ...problem, message: `${problem.message}, not ${shown}` };
}

export function configError(file: string, problems: readonly Problem[]): UsageError {
  const lines = [
    ...new Set(problems.map(({ path, message }) => (path.length ? `${formatPath(path)}: ${message}` : message))),
  ];
  if (lines.length === 1) return new UsageError(`${file}: ${lines[0]}`);
  const shown = lines.length > MOST_SHOWN ? [...lines.slice(0, MOST_SHOWN), 'and more'] : lines;
  return new UsageError([`${file} has ${lines.length} problems:`, ...shown].join('\n  '));
}
