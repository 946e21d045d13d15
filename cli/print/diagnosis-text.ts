import type { Diagnosis } from '../../shared/app/doctor/probe.js';

const LABELS = { ok: 'ok', warning: 'warning', failed: 'FAILED' };
const LABEL_WIDTH = 8;

export function diagnosisText({ status, check, subject, message, remedy }: Diagnosis): string {
  const text = [`${[check, subject].join(' ').trim()}: ${message}`, ...(remedy ? [remedy] : [])].join('\n');
  return LABELS[status].padEnd(LABEL_WIDTH) + text.replaceAll('\n', `\n${' '.repeat(LABEL_WIDTH)}`);
}
