export function addCounts(into: Record<string, number>, counts: Record<string, number> = {}): void {
  for (const [name, count] of Object.entries(counts)) if (count !== 0) into[name] = (into[name] ?? 0) + count;
}
