// Polite as a fleet: in any T seconds a host gets at most rate × (T + skew) + burst requests, where skew is the most
// by which two workers' clocks differ. Skew therefore adds to the burst, and nothing to the rate.
import { Broken, type World } from '../world.js';

export function watchRate({ config, scheduler, skewMs }: World): (host: string) => void {
  const [{ rate, burst }] = Object.values(config.sources);
  const most = burst + (rate * skewMs) / 1000;
  const buckets = new Map<string, { level: number; at: number }>();
  return (host) => {
    if (!Number.isFinite(rate)) return;
    const last = buckets.get(host) ?? { level: 0, at: 0 };
    const level = Math.max(0, last.level - (rate * (scheduler.now - last.at)) / 1000) + 1;
    buckets.set(host, { level, at: scheduler.now });
    if (level > most + 1e-9)
      scheduler.fail(
        new Broken('polite', `${host} got ${level.toFixed(2)} requests beyond its rate, and ${most} may come.`),
      );
  };
}
