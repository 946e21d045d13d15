// Stands for one Lambda instance: it runs the real bundle and nothing else, so that its CPU time is the handler's.
const { handler } = await import(process.argv[2]);
const context = { awsRequestId: 'bench', getRemainingTimeInMillis: () => 900_000 };

process.on('message', async (event) => {
  const before = process.cpuUsage();
  const { batchItemFailures } = await handler(event, context);
  const { user, system } = process.cpuUsage(before);
  process.send({ failed: batchItemFailures.length > 0, cpuMs: (user + system) / 1000, rss: process.memoryUsage.rss() });
});
process.on('disconnect', () => process.exit());
