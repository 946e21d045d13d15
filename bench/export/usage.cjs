// Preloaded into the command that is measured. It reports on descriptor 3.
if (require('node:worker_threads').isMainThread) process.on('exit', () => require('node:fs').writeSync(3, JSON.stringify(process.resourceUsage())));
