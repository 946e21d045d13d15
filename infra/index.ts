export { Weir, type WeirProps } from './constructs/weir.js';
