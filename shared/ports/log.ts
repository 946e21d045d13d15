export type LogFields = Record<string, string | number | boolean | undefined>;

export type LogLevel = 'debug' | 'info' | 'warn' | 'error';

/** The engine masks secrets before it calls this. */
export type Log = (level: LogLevel, message: string, fields?: LogFields) => void;
