/** Unlike `Promise.all`, it lets the other writes end before it throws, since after a reset each must undo itself. */
export async function allFinished<T extends readonly unknown[] | []>(
  writes: T,
): Promise<{ -readonly [At in keyof T]: Awaited<T[At]> }> {
  await Promise.allSettled(writes);
  return Promise.all(writes);
}
