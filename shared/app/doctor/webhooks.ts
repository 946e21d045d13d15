// Checks each `notify` without posting to it: that its host answers, and that it has taken what was sent.
import { counted } from '../../base/display.js';
import type { Config } from '../../config/config.js';
import { reachWebhook } from '../../deliver/notify/webhook.js';
import { readUndelivered } from '../../engine/state/notifications.js';
import type { Store } from '../../store/ports/store.js';
import { type Notifying, notifyingSources } from '../notify/outbox.js';
import type { Probe, Verdict } from './probe.js';

export function webhookProbes(config: Config, store: Store | undefined, isAws: boolean): Probe[] {
  const reached = new Map<string, Promise<string | undefined>>();

  async function tryWebhook(source: Notifying): Promise<Verdict | string> {
    const { origin } = new URL(source.notify.url);
    if (!reached.has(origin)) reached.set(origin, reachWebhook(source, config.redactor));
    const silence = await reached.get(origin);
    if (silence !== undefined) {
      const remedy = `Check \`notify.url\`.${isAws ? ' With aws.vpc, a public address needs a NAT gateway.' : ''}`;
      return { status: 'failed', message: `The webhook's host cannot be reached: ${silence}`, remedy };
    }
    const undelivered = store && (await readUndelivered(store, source.name));
    if (!undelivered) return "The webhook's host answers. Nothing was posted.";
    return {
      status: 'warning',
      message: `${counted(undelivered.count, 'notification')} not delivered yet. ${undelivered.error}`,
      remedy: 'Check `notify.url` and `notify.headers`. What waits is sent once the webhook takes it.',
    };
  }

  return notifyingSources({ config, isAws }).map((source) => ({ subject: source.name, run: () => tryWebhook(source) }));
}
