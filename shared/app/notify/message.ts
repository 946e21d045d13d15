// The body of a notification.
import { counted } from '../../base/display.js';
import type { NotifyEvent } from '../../base/options/notify.js';
import { escaped, inert } from '../../deliver/notify/slack-text.js';
import type { RunSummary } from '../../engine/state/summary.js';
import type { Finding } from '../status/report.js';

export interface Notification {
  source: string;
  event: NotifyEvent;
  findings: Finding[];
  /** Of the last run, or null if none has ended. */
  summary: RunSummary | null;
}

/** A chat message stays short. The fields beside `text` have the rest. */
const SHOWN = { lines: 10, characters: 500 };

const brief = (text: string): string =>
  text.length > SHOWN.characters ? `${text.slice(0, SHOWN.characters).replace(/[\ud800-\udbff]$/, '')}…` : text;

/** Only a doubt's advice can quote what was fetched. Any other keeps its commands as they can be pasted. */
const problemLine = ({ message, advice, doubt }: Finding): string =>
  `${inert(brief(message))} ${(doubt ? inert : escaped)(brief(advice))}`;

function wording({ event, findings, summary }: Notification): [headline: string, details: string[]] {
  if (event === 'problem') {
    const problems = findings.filter(({ level }) => level === 'problem');
    return [`has ${counted(problems.length, 'problem')}.`, problems.map(problemLine)];
  }
  if (event === 'recovered' || summary === null) return ['is healthy again.', []];
  const { id, status, rows, requests, reasons } = summary;
  return [
    `ended run ${inert(id)}: ${status}, with ${counted(rows, 'row')} from ${counted(requests, 'request')}.`,
    reasons.map((reason) => inert(brief(reason))),
  ];
}

/** `sender` is the name of the project or the stack, since several may post to one channel. */
export function bodyOf(notification: Notification, sender: string): string {
  const [headline, details] = wording(notification);
  const lines = details.slice(0, SHOWN.lines).map((detail) => `• ${detail}`);
  if (details.length > lines.length) lines.push(`• And ${details.length - lines.length} more.`);
  const text = [`${notification.source} (${sender}) ${headline}`, ...lines].join('\n');
  return JSON.stringify({ text, ...notification });
}
