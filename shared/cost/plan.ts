export const LATENCY_MS = { table: 6, blobs: 30, queue: 10 };
