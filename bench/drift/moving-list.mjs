// A list that changes between the requests that page through it.

/** Mulberry32: small, seeded, and good enough to pick rows. */
export function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return Math.floor((((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32) * below);
  };
}

/**
 * After each request, each kind in `changes` happens `pace` times on average: `insert` at the newest end, `delete`
 * anywhere, and `edit`, which moves a row to the newest end.
 */
export function movingList({ seed, size = 1000, newestFirst = false, changes = [], pace = 2.5 }) {
  const pick = seeded(seed);
  const oldestFirst = Array.from({ length: size }, (_, index) => ({ id: index + 1, edits: 0 }));
  let lastId = size;
  let requests = 0;
  const takeAny = () => oldestFirst.splice(pick(oldestFirst.length), 1);
  const apply = {
    insert: () => oldestFirst.push({ id: ++lastId, edits: 0 }),
    delete: takeAny,
    edit: () => oldestFirst.push(...takeAny().map(({ id, edits }) => ({ id, edits: edits + 1 }))),
  };
  return {
    oldestFirst,
    page(offset, limit) {
      const rows = (newestFirst ? oldestFirst.toReversed() : oldestFirst).slice(offset, offset + limit);
      const due = Math.floor((requests + 1) * pace) - Math.floor(requests++ * pace);
      for (let turn = 0; turn < due; turn++) for (const change of changes) apply[change]();
      return rows;
    },
    requests: () => requests,
    /** The ids that no walk may miss: there from first to last, and never moved. */
    owed: () => oldestFirst.filter(({ id, edits }) => id <= size && edits === 0).map(({ id }) => id),
  };
}
