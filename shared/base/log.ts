/**
 * What a log entry is about, such as its `source` and `url`.
 *
 * @example
 * ```ts
 * import type { LogFields } from '@weir-data/weir';
 *
 * const sourceOf = (fields: LogFields) => fields.source ?? 'no source';
 * ```
 */
export type LogFields = Record<string, string | number | boolean | undefined>;

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;

/**
 * How much a log entry matters.
 *
 * @example
 * ```ts
 * import type { LogLevel } from '@weir-data/weir';
 *
 * const isTrouble = (level: LogLevel) => level === 'warn' || level === 'error';
 * ```
 */
export type LogLevel = (typeof LOG_LEVELS)[number];

/**
 * Receives each entry that Weir logs. The engine masks secrets before it calls this.
 *
 * @example
 * ```ts
 * import { type Log, openWeir } from '@weir-data/weir';
 *
 * const log: Log = (level, message, fields) => console.error(level, message, fields);
 * await openWeir({ log });
 * ```
 */
export type Log = (level: LogLevel, message: string, fields?: LogFields) => void;
