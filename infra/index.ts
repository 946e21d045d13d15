export { eventPattern } from './constructs/events.js';
export { Weir, type WeirProps } from './constructs/weir.js';
