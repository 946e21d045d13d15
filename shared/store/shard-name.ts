/** The commit that last rewrote a shard or an archive file, from the `-c<commit>` in its name, or 0 if none did. */
export function rewrittenBy(path: string): number {
  return Number(/-c(\d+)\.(?:jsonl|warc|tsv)(?:\.gz)?$/.exec(path)?.[1] ?? 0);
}

/** The shard's number within its source, counted from 1, or `undefined` if the file is not named like a shard. */
export function shardNumber(path: string): number | undefined {
  const digits = /-(\d{8,})(?:-c\d+)?\.jsonl(?:\.gz)?$/.exec(path)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
