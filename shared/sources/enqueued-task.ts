/** What a task that a `parse` hook added carries, as `data.enqueued`. */
export interface Enqueued {
  /** Absent for GET. */
  method?: string | undefined;
  headers?: Record<string, string> | undefined;
  body?: string | undefined;
  /** The hook's data as JSON text, which keeps every digit. */
  data?: string | undefined;
}

export function enqueuedIn(taskData: unknown): Enqueued | undefined {
  return (taskData as { enqueued?: Enqueued } | null | undefined)?.enqueued;
}
