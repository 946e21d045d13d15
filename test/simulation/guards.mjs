// The engine's guards, each as the edit that removes it, and the promise that must then be seen to break.
export const GUARDS = {
  'claim-condition': {
    file: 'shared/engine/fetcher/claim.ts',
    find: 'changeTasks(engine, runtime, candidates,',
    put: `changeTasks(engine, runtime,
      (await engine.table.read(candidates)).flatMap((now, i) => (now ? { ...candidates[i], rev: now.rev } : [])),`,
    breaks: 'nothing lost',
  },
  'commit-condition': {
    file: 'shared/output/sealer.ts',
    find: 'commitKey(source, number), undefined,',
    put: 'commitKey(source, number), (await store.table.read([commitKey(source, number)]))[0],',
    breaks: 'nothing (repeated|lost)',
  },
  'version-check': {
    file: 'shared/output/key-state.ts',
    find: 'entry.version > state.version',
    put: 'true',
    breaks: 'nothing repeated|never green',
  },
  'staging-before-done': {
    file: 'shared/engine/fetcher/batch.ts',
    find: /(?<![\w.])stage\(/,
    put: '((...args) => void engine.clock.sleep(100).then(() => stage(...args)).catch(() => {}))(',
    breaks: 'nothing lost',
  },
  'saved-pacing': {
    file: 'shared/fleet/host-pacer.ts',
    find: 'freeAt: to',
    put: 'freeAt: undefined',
    breaks: 'polite',
  },
  'second-closing-read': {
    file: 'shared/engine/keeper/prove-end.ts',
    find: 'const second = await takeCensus(engine, job)',
    put: 'const second = { checksum, ending, memos }',
    breaks: 'never green|nothing lost',
  },
  'cursor-after-seal': {
    file: 'shared/engine/keeper/finish-run.ts',
    find: 'if (cancelled) await abandon(',
    put: `if (concludes && ending.cursor !== undefined) {
      const { changeHead } = await import('../head.js');
      await changeHead(engine, name, (head) => (isStillAt(head, run) ? { ...head, cursor: ending.cursor } : undefined));
    }
    if (cancelled) await abandon(`,
    breaks: 'never green in doubt: the cursor moved',
  },
};
