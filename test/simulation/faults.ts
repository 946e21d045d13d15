// What goes wrong, and how often. A seed turns on only some kinds, and aims them at one sort of call: a race that needs
// three faults of one kind would hardly ever show in an even mix of them all.
import type { Chance } from './chance.js';
import type { Verb } from './memory/ports.js';
import { API_LIES, type Lie, SITE_LIES } from './origins/lie.js';

export const CALL_FAULTS = [
  'crash before a call',
  'crash after a call',
  'call throttled',
  'reply lost',
  'reply lost and call resent',
  'batch failed in part',
  'call stalled',
  'worker frozen',
  'worker told to stop',
] as const;

/** The odds of each, for one message, one write to the index, one staged object or one request. */
const OTHER_FAULTS = {
  'message lost': 0.08,
  'message late': 0.1,
  'message repeated': 0.15,
  'message reordered': 0.5,
  'index stale': 0.3,
  'staged object lost': 0.1,
  'staged object cut': 0.05,
  'staged object garbled': 0.05,
  'source changed in a walk': 0.25,
  'connection reset': 0.06,
  'server error': 0.06,
  'server down for a while': 0.05,
  'server throttled': 0.05,
  'server slow': 0.1,
};

export type CallFault = (typeof CALL_FAULTS)[number];
type OtherFault = keyof typeof OTHER_FAULTS;
export type Fault = CallFault | OtherFault | 'clock skewed' | 'short turns' | Lie['name'];

export const FAULTS = [
  ...CALL_FAULTS,
  ...Object.keys(OTHER_FAULTS),
  'clock skewed',
  'short turns',
  ...SITE_LIES,
  ...API_LIES,
] as Fault[];

const AIMS = [
  /#t\d/,
  /#k\d/,
  /#commits/,
  / head$/,
  /#lanes/,
  /#inbox|#runs|#waiting|#retrying|#failed/,
  /^staging/,
  /^pending|^data/,
  /^#host|^http/,
];
const READS = new Set<string>(['read', 'scan', 'list', 'get', 'receive']);

export class Injected extends Error {}

export interface Faults {
  /** No more are injected once this is set. */
  over: boolean;
  /** None is injected while this is set. */
  paused: boolean;
  readonly counts: Partial<Record<Fault, number>>;
  /** The kinds that are turned on, and the calls that they are aimed at. */
  readonly plan: { kinds: string[]; aim: string };
  count(fault: Fault): void;
  strikes(fault: OtherFault): boolean;
  forCall(verb: Verb | 'request', subject: string, items: number): CallFault | undefined;
}

/** How often `freeze` strikes a call that it matches. */
const FREEZE_ODDS = 0.3;

/** With `freeze`, the only faults are changes of the source, and workers that freeze at the writes which it matches. */
export function planFaults(chance: Chance, share: number, note: (what: string) => void, freeze?: RegExp): Faults {
  const ofCalls = freeze ? ['worker frozen' as const] : CALL_FAULTS.filter(() => chance.odds(share));
  // A worker that outlives its lease is behind most races.
  if (chance.odds(share)) ofCalls.push(...Array(ofCalls.length + 1).fill('worker frozen'));
  const others = new Set(
    freeze ? ['source changed in a walk'] : Object.keys(OTHER_FAULTS).filter(() => chance.odds(share)),
  );
  const aim = freeze ?? chance.pick(AIMS);
  const odds = chance.pick([0.01, 0.02, 0.04]);
  let left = chance.between(2, 14);

  const faults: Faults = {
    over: false,
    paused: false,
    counts: {},
    plan: { kinds: [...new Set([...ofCalls, ...others])], aim: aim.source },
    count(fault) {
      faults.counts[fault] = (faults.counts[fault] ?? 0) + 1;
      note(fault);
    },
    strikes(fault) {
      if (faults.over || faults.paused || !others.has(fault) || !chance.odds(OTHER_FAULTS[fault])) return false;
      faults.count(fault);
      return true;
    },
    forCall(verb, subject, items) {
      if (faults.over || faults.paused || left === 0 || ofCalls.length === 0) return undefined;
      const isRead = READS.has(verb);
      const draw = chance.fraction() / (isRead ? odds / 10 : odds);
      const isHit = freeze
        ? !isRead && aim.test(subject) && chance.odds(FREEZE_ODDS)
        : draw < 1 || (draw < 8 && aim.test(subject));
      if (!isHit) return undefined;
      const inPart = items > 1 && ofCalls.includes('batch failed in part') && chance.odds(0.3);
      const fault = inPart ? 'batch failed in part' : chance.pick(ofCalls);
      if (fault === 'batch failed in part' && (items < 2 || isRead)) return undefined;
      if (fault.startsWith('reply lost') && isRead) return undefined;
      if (verb === 'request' && /^(reply|call)/.test(fault)) return undefined;
      left--;
      faults.count(fault);
      return fault;
    },
  };
  return faults;
}
