// Stands in for node:zlib in a bundle that runs on the virtual clock.
export * from 'node:zlib';
export { createGzip, gunzip, gzip } from './zlib-at-once.js';
