export { defineConfig, type WeirConfig } from './config/define-config.js';
export type { HookContext, Hooks } from './config/options.js';
export type { SourceInput } from './config/source-config.js';
export type { FailedTask, RunProgress, RunSummary } from './engine/summary.js';
export type { HttpRequest, HttpResponse } from './http/exchange.js';
export type { JsonObject, JsonValue } from './records/json.js';
