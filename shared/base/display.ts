// Numbers and times for people. `--json` gives the exact ones.

export const formatCount = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');

export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatDuration(ms: number): string {
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const [days, hours, minutes] = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `${days}d ${hours}h`;
  if (hours) return `${hours}h ${minutes}m`;
  return minutes ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes}B`;
  const power = Math.min(3, Math.floor(Math.log2(bytes) / 10));
  return `${(bytes / 1024 ** power).toFixed(1)}${['B', 'kB', 'MB', 'GB'][power]}`;
}

/** ISO 8601 in UTC, to the second. */
export const formatTime = (time: string | number): string => new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');

/** A percentage. A share above 0 is never shown as 0%, and one below 1 never as 100%. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.01) return '<1%';
  return `${share < 1 ? Math.min(99, Math.round(share * 100)) : 100}%`;
}

export const formatRate = (perSecond: number): string =>
  `${perSecond < 10 ? Number(perSecond.toPrecision(2)) : formatCount(perSecond)}/s`;

/** Dollars and cents or, below a dollar, three significant digits, since most runs cost less than a cent. */
export function formatUsd(usd: number): string {
  const digits = usd > 0 && usd < 1 ? Math.min(20, 2 - Math.floor(Math.log10(usd))) : 2;
  return `$${usd.toFixed(digits).replace(/(\.\d\d\d*?)0+$/, '$1')}`;
}
