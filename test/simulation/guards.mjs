// The engine's guards, each as the edit that removes it, and the promise that must then be seen to break.
// `where` picks the seeds whose plans are likeliest to show that, since their numbers change with every edit.

/** A store whose puts take effect whatever the row's revision. */
const unconditional = (store) => `{ ...${store}, table: { ...${store}.table, async write(writes) {
  const force = async ({ put }) => {
    const [now] = await ${store}.table.read([put]);
    return (await ${store}.table.write([{ put, over: now?.rev ?? null }]))[0] || force({ put });
  };
  const written = await ${store}.table.write(writes);
  return Promise.all(writes.map((write, i) => written[i] || force(write)));
} } }`;

export const GUARDS = {
  'claim-condition': {
    file: 'shared/engine/fetcher/claim.ts',
    find: 'changeTasks(engine, runtime, candidates,',
    put: `changeTasks(${unconditional('engine')}, runtime, candidates,`,
    where: '8000.*worker frozen.*"aim":"#t',
    breaks: 'nothing lost',
  },
  'commit-condition': {
    file: 'shared/output/sealer.ts',
    find: 'swapRow(store, commitKey(',
    put: `swapRow(${unconditional('store')}, commitKey(`,
    where: '8000.*worker frozen.*"aim":"(#commits|.pending)',
    breaks: 'nothing (repeated|lost)',
  },
  'version-check': {
    file: 'shared/output/key-state.ts',
    find: 'entry.version > state.version',
    put: 'true',
    where: '8000.*worker frozen.*source changed.*"aim":".staging',
    breaks: 'nothing repeated|never green',
  },
  'staging-before-done': {
    file: 'shared/engine/fetcher/store-batch.ts',
    find: /(?<![\w.])stage\(/,
    put: '((...args) => void store.clock.sleep(100).then(() => stage(...args)).catch(() => {}))(',
    breaks: 'nothing lost',
  },
  'saved-pacing': {
    file: 'shared/fleet/host-pacer.ts',
    find: 'freeAt: to',
    put: 'freeAt: undefined',
    where: '"rate":"15/m"',
    breaks: 'polite',
  },
  'second-closing-read': {
    file: 'shared/engine/keeper/prove-end.ts',
    find: 'const second = await takeCensus(engine, job)',
    put: 'const second = { checksum, ending, memos, receipts }',
    where: '"type":"page"',
    breaks: 'never green|nothing lost',
  },
  'cursor-after-seal': {
    file: 'shared/engine/keeper/keep.ts',
    find: 'const proof = await proveEnd(engine, job);',
    put: `const proof = await proveEnd(engine, job);
    if (proof?.ending.whole && proof.ending.cursor !== undefined) {
      const { changeHead } = await import('../rows/head.js');
      const { cursor } = proof.ending;
      await changeHead(engine, runtime.name, (now) => (isStillAt(now, run) ? { ...now, cursor } : undefined));
    }`,
    where: '"incremental"',
    breaks: 'never green in doubt: the cursor moved',
  },
  'receipt-check': {
    file: 'shared/engine/keeper/lost-staging.ts',
    find: 'if (lost.size === 0) return false',
    put: 'return false',
    where: 'staged object lost',
    breaks: 'never green',
  },
  'remainder-keeps-receipts': {
    file: 'shared/output/sealer.ts',
    find: 'inputs.receipts, plan.remainder',
    put: 'inputs.receipts, []',
    where: 'staged object lost.*"rows":[25],"maxAge":"5m"',
    breaks: 'never green',
  },
  'staged-checksum': {
    file: 'shared/output/staging.ts',
    find: 'if (hasChecksum(content))',
    put: 'if (true)',
    where: 'staged object cut.*staged object garbled',
    breaks: 'never green|nothing lost',
  },
  'reread-without-validators': {
    file: 'shared/engine/keeper/lost-staging.ts',
    find: ', memo: undefined }',
    put: ' }',
    where: 'staged object lost.*"type":"(site|feed)"',
    breaks: 'never green',
  },
  'rekey-receipts': {
    file: 'shared/engine/keeper/seed-run.ts',
    find: 'await requireSealed(engine, runtime.name, receipts);',
    put: '',
    where: '"rekey".*staged object lost.*staged object cut.*staged object garbled',
    breaks: 'nothing repeated',
  },
  'erased-left-out-of-batches': {
    file: 'shared/engine/fetcher/store-batch.ts',
    find: 'erasures ? await withoutErased(store, source, entries) : entries',
    put: 'entries',
    where: '"erase"',
    breaks: 'nothing kept',
  },
  'reset-fence': {
    file: 'shared/output/fence.ts',
    find: 'store: { ...store, ...ports }',
    put: 'store',
    where: '"reset".*8000.*worker frozen',
    breaks: '^(nothing|never green|every run ends)|older than its output',
  },
  'outdated-entries': {
    file: 'shared/output/read-inputs.ts',
    find: 'if (isOutdated(entry, marks)) continue;',
    put: '',
    where: '"rekey".*8000.*worker frozen',
    breaks: 'nothing repeated',
  },
};
