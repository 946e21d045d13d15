// The engine's guards, each as the edit that removes it, and the promise that must then be seen to break.
// `where` picks the seeds whose plans are likeliest to show that, since their numbers change with every edit.
// `freeze` spends all their faults on one race. See `planFaults`.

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
    file: 'shared/engine/fetch/claim.ts',
    find: 'changeTasks(ports, runtime, candidates,',
    put: `changeTasks(${unconditional('ports')}, runtime, candidates,`,
    where: '8000.*worker frozen.*"aim":"#t',
    breaks: 'nothing lost',
  },
  'end-condition': {
    file: 'shared/engine/fetch/batch.ts',
    find: 'writeTasks(ports, runtime, changes)',
    put: `writeTasks(${unconditional('ports')}, runtime, changes)`,
    where: '8000.*worker frozen',
    breaks: 'nothing lost',
  },
  'commit-condition': {
    file: 'shared/output/sealer.ts',
    find: 'swapRow(store, commitKey(',
    put: `swapRow(${unconditional('store')}, commitKey(`,
    where: '8000.*worker frozen.*"aim":"(#commits|.pending)',
    breaks: 'nothing (repeated|lost)',
  },
  'key-condition': {
    file: 'shared/store/backends/table-keys.ts',
    find: 'updates) {\n      await table.write(',
    put: `updates) {\n      await (${unconditional('({ table })')}).table.write(`,
    where: '"lies":..,"skewMs":0,"leaseMs":8000.*"deletes":true,"type":"site".*"maxAge":"1s"',
    freeze: '#k',
    breaks: 'nothing (repeated|lost)|never green',
  },
  'open-parts-written': {
    file: 'shared/output/share-keys.ts',
    find: 'of parts.open) await writePart(',
    put: 'of []) await writePart(',
    where: '"onAws":true.*(crash|worker frozen).*"aim":"#k',
    breaks: 'nothing (repeated|lost)|never green',
  },
  'version-check': {
    file: 'shared/output/key-state.ts',
    find: 'entry.version > state.version',
    put: 'true',
    where: '"lies":..,"skewMs":0,"leaseMs":8000.*"type":"(site|api)"',
    freeze: '^staging',
    breaks: 'nothing repeated|never green',
  },
  'staging-before-done': {
    file: 'shared/engine/fetch/store-batch.ts',
    find: /(?<![\w.])stage\(/,
    put: '((...args) => void store.clock.sleep(100).then(() => stage(...args)).catch(() => {}))(',
    breaks: 'nothing lost',
  },
  'saved-pacing': {
    file: 'shared/net/hosts/host-pacer.ts',
    find: 'freeAt: to',
    put: 'freeAt: undefined',
    where: '"rate":"15/m"',
    breaks: 'polite',
  },
  'second-closing-read': {
    file: 'shared/engine/runs/prove-end.ts',
    find: "const second = await takeCensus(ports, job, 'second')",
    put: 'const second = { checksum, ending, cachePaths, receipts }',
    where: '"type":"page"',
    breaks: 'never green|nothing lost',
  },
  'cursor-after-seal': {
    file: 'shared/engine/runs/keeper.ts',
    find: "const proof = await checkpoint.once('proof', () => proveEnd(ports, job));",
    put: `const proof = await checkpoint.once('proof', () => proveEnd(ports, job));
    if (proof?.ending.whole && proof.ending.cursor !== undefined) {
      const { changeHead } = await import('../state/head.js');
      const { cursor } = proof.ending;
      await changeHead(ports, runtime.name, (now) => (isStillAt(now, run) ? { ...now, cursor } : undefined));
    }`,
    where: '"incremental"',
    breaks: 'never green in doubt: the cursor moved',
  },
  'receipt-check': {
    file: 'shared/engine/runs/lost-staging.ts',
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
    file: 'shared/engine/runs/lost-staging.ts',
    find: ', memo: undefined }',
    put: ' }',
    where: 'staged object lost.*"type":"(site|feed)"',
    breaks: 'never green',
  },
  'rekey-receipts': {
    file: 'shared/engine/runs/seed-run.ts',
    find: 'await requireSealed(ports, runtime.name, receipts);',
    put: '',
    where: '"rekey".*staged object lost.*staged object cut.*staged object garbled',
    breaks: 'nothing repeated',
  },
  'erased-left-out-of-batches': {
    file: 'shared/engine/fetch/store-batch.ts',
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
  'challenge-check': {
    file: 'shared/sources/site/walls/walls.ts',
    find: '[challenge, ',
    put: '[',
    where: 'lie: challenge',
    breaks: 'never green',
  },
  'sign-in-check': {
    file: 'shared/sources/site/walls/walls.ts',
    find: ' signIn,',
    put: '',
    where: 'lie: sign-in',
    breaks: 'never green',
  },
  'not-a-page-check': {
    file: 'shared/sources/site/walls/walls.ts',
    find: ', notAPage',
    put: '',
    where: 'lie: not a page',
    breaks: 'never green',
  },
  'blocked-rules': {
    file: 'shared/sources/site/walls/walls.ts',
    find: '...blocked.map(ruleCheck), ',
    put: '',
    where: 'lie: blocked',
    breaks: 'never green',
  },
  'shell-check': {
    file: 'shared/sources/site/pages.ts',
    find: 'isShell(content.outline)',
    put: 'false',
    where: 'lie: shell',
    breaks: 'never green',
  },
  'start-page-check': {
    file: 'shared/sources/site/walls/compare.ts',
    find: 'links > 0 ||',
    put: 'true ||',
    where: 'lie: start',
    breaks: 'never green',
  },
  'held-back-text': {
    file: 'shared/engine/fetch/hold-back.ts',
    find: "return { stage: 'held', walk: walk.number, replacement };",
    put: 'return undefined;',
    where: 'lie: one text',
    breaks: 'never green',
  },
  'probes-behind-a-wall': {
    file: 'shared/engine/runs/judge-held.ts',
    find: 'mayHideOthers && ',
    put: 'false && ',
    where: 'lie: one text',
    breaks: 'never green',
  },
  'next-page-offer': {
    file: 'shared/sources/api/read-page.ts',
    find: 'unusedOffer(data, page, progress) ?? ',
    put: '',
    // A total would show the same lie.
    where: '^(?!.*totalPath).*lie: token',
    breaks: 'never green',
  },
  'errors-check': {
    file: 'shared/sources/rest/records.ts',
    find: 'if (error) throw errorFailure(error);',
    put: '',
    where: 'lie: error',
    breaks: 'never green',
  },
  'total-check': {
    file: 'shared/sources/api/review.ts',
    find: 'found + slack >= total ||',
    put: 'true ||',
    where: 'lie: short',
    breaks: 'never green',
  },
  'shrunk-check': {
    file: 'shared/engine/runs/walk-checks.ts',
    find: ', shrunkWithDeletes]',
    put: ']',
    where: 'lie: shrunk',
    breaks: 'never green',
  },
  'doubt-holds-deletes': {
    file: 'shared/engine/runs/finish-run.ts',
    find: 'if (!judgement.doubt) receipts',
    put: 'receipts',
    where: 'lie: shrunk',
    breaks: 'never green in doubt: row',
  },
  'doubt-holds-cursor': {
    file: 'shared/engine/runs/conclude-walk.ts',
    find: ' && doubts.length === 0',
    put: '',
    where: 'lie: shrunk.*"incremental"',
    breaks: 'never green in doubt: the cursor moved',
  },
  'full-walk-after-doubt': {
    file: 'shared/engine/runs/plan-run.ts',
    find: 'head.doubts?.some(({ kind }) => kind in WALK_DOUBTS)',
    put: 'false',
    where: 'lie: shrunk.*"incremental"',
    breaks: 'ended the doubt shrunk',
  },
};
