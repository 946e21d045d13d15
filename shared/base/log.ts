export type LogFields = Record<string, string | number | boolean | undefined>;

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;

export type LogLevel = (typeof LOG_LEVELS)[number];

/** The engine masks secrets before it calls this. */
export type Log = (level: LogLevel, message: string, fields?: LogFields) => void;
