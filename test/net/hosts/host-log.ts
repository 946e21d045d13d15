// What a site's owner would work out from the log. Times are in milliseconds, and rates in requests a second.

/** The most by which any window's count is above rate × its length. The promise is that this is at most the burst. */
export function largestBurst(times: number[], rate: number): number {
  let [level, largest, last] = [0, 0, -Infinity];
  for (const time of times.toSorted((a, b) => a - b)) {
    level = Math.max(0, level - ((time - last) * rate) / 1000) + 1;
    [largest, last] = [Math.max(largest, level), time];
  }
  return Number(largest.toFixed(6));
}

export const meanRate = (times: number[]) => ((times.length - 1) * 1000) / (Math.max(...times) - Math.min(...times));

export const rateBetween = (times: number[], from: number, to: number) =>
  (times.filter((time) => time >= from && time < to).length * 1000) / (to - from);
