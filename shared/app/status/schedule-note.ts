// Records when a schedule took effect. Otherwise a new schedule would seem to have missed all its earlier times,
// and one that never fired would seem to have missed none.

import type { SourceOutline } from '../../config/config.js';
import { changeRow, type RowStore, readRow } from '../../store/change-row.js';
import { scheduleKey } from '../../store/layout.js';

export interface ScheduleNote {
  schedule: string;
  since: number;
}

export type Scheduled = Pick<SourceOutline, 'name' | 'schedule' | 'timeZone'>;

const textOf = ({ schedule, timeZone }: Scheduled): string => JSON.stringify([schedule, timeZone]);

export async function noteSchedule(store: RowStore, source: Scheduled): Promise<void> {
  const schedule = textOf(source);
  await changeRow<ScheduleNote>(store, scheduleKey(source.name), (old) =>
    old?.schedule === schedule ? undefined : { schedule, since: store.clock.now() },
  );
}

export async function readScheduleNote(store: RowStore, source: string): Promise<ScheduleNote | undefined> {
  return (await readRow<ScheduleNote>(store, scheduleKey(source)))?.value;
}

export function inForceSince(note: ScheduleNote | undefined, source: Scheduled): number | undefined {
  return note?.schedule === textOf(source) ? note.since : undefined;
}
