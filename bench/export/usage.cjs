// Preloaded into the command that is measured. It reports on descriptor 3.
process.on('exit', () => require('node:fs').writeSync(3, JSON.stringify(process.resourceUsage())));
