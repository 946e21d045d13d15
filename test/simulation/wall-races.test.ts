// Races in judging one text that stands at every URL. The start page is all that the walk reaches, so probes must show it.
import { expect, test } from 'vitest';
import { cancelRun } from '../../shared/app/control/controls.js';
import { addUrls, firstInboxItem } from '../../shared/engine/frontier/inbox.js';
import { isProbe, LOST_TO_FAIL, retired } from '../../shared/engine/state/task.js';
import { taskId, visitTasks } from '../../shared/engine/state/task-table.js';
import { taskKey } from '../../shared/store/layout.js';
import { createRig } from './rig.js';

const NAMES = ['home', 'oak', 'ash', 'elm', 'fir', 'yew'];
const START = 'http://a.test/home';

async function probesOf({ store }: Awaited<ReturnType<typeof createRig>>) {
  const found = [];
  await visitTasks(store, 's', (rows) => void found.push(...rows.filter(({ value }) => isProbe(value))));
  return found;
}

async function walledSite() {
  let isWalled = false;
  const source = { type: 'site', start: START, extract: [{ fields: { v: 'h1' } }], retry: { empty: [] } };
  const rig = await createRig(source, ({ pathname }) => {
    const links = NAMES.map((name) => `<a href="/${name}"></a>`).join('');
    const body = isWalled ? '<h1>Back soon</h1><a href="/help"></a>' : `<h1>${pathname.slice(1)}</h1>${links}`;
    return pathname === '/help' ? { status: 404 } : { status: 200, headers: { 'content-type': 'text/html' }, body };
  });
  await rig.run();
  const before = await rig.rows();
  isWalled = true;
  await rig.start();

  const probes = () => probesOf(rig);
  async function expectRefused() {
    await rig.idle();
    expect(await rig.rows()).toEqual(before);
    expect((await rig.head()).doubts).toMatchObject([{ kind: 'repeated-text' }]);
  }
  return { rig, probes, untilProbing: () => rig.until(async () => (await probes()).length > 0), expectRefused };
}

test("a keeper that froze after its census waits for another keeper's probes", async () => {
  const { rig, untilProbing, expectRefused } = await walledSite();
  const thaw = await rig.freezeAt(new RegExp(`^after scan ${taskKey('s', taskId(START)).pk}$`), 'closing');
  await untilProbing();
  await thaw();
  await expectRefused();
});

test('probes that were opened only in part are made up', async () => {
  const { rig, probes, untilProbing, expectRefused } = await walledSite();
  await untilProbing();
  const [_opened, ...rest] = await probes();
  const unopened = ({ pk, sk, value }) => ({
    pk,
    sk,
    rev: 'unopened',
    value: { ...retired(value), suspicion: undefined },
  });
  await rig.store.table.write(rest.map((row) => ({ put: unopened(row), over: row.rev })));
  await expectRefused();
});

test('a cancellation drops the pages that were held, so that no later run clears them unprobed', async () => {
  const { rig, untilProbing } = await walledSite();
  const before = await rig.rows();
  await untilProbing();
  await cancelRun(rig.store, 's');
  await rig.idle();
  await rig.run('retry');
  expect(await rig.rows()).toEqual(before);
});

test('a start page that is added after a cancellation is probed behind too', async () => {
  const { rig } = await walledSite();
  const before = await rig.rows();
  await rig.until(async () => (await rig.head()).open?.phase === 'working');
  await cancelRun(rig.store, 's');
  await rig.idle();
  await addUrls(rig.store, 's', [START], { named: true });
  await rig.run('add');
  expect(await rig.rows()).toEqual(before);
});

test('a page that is added while it is being probed is read for its own sake', async () => {
  let prefix = '';
  const source = { type: 'site', start: START, extract: [{ fields: { v: 'h1' } }] };
  const rig = await createRig(source, ({ pathname }) => {
    const links = pathname === '/home' ? NAMES.map((name) => `<a href="/${name}"></a>`).join('') : '';
    const body = `<h1>${prefix}${pathname.slice(1)}</h1>${links}`;
    return { status: 200, headers: { 'content-type': 'text/html' }, body };
  });
  await rig.run();
  prefix = 'new ';
  await addUrls(rig.store, 's', [START], { named: true });
  await rig.start('add');
  await rig.until(async () => (await probesOf(rig)).length > 0);
  const [{ value: probe }] = await probesOf(rig);
  await addUrls(rig.store, 's', [probe.url], { named: true });
  const thaw = await rig.freezeAt(new RegExp(`^GET ${probe.url}`));
  await rig.until(async () => !(await firstInboxItem(rig.store, 's')));
  await thaw();
  await rig.idle();
  expect(await rig.rows()).toContain(`update ${probe.url} new ${new URL(probe.url).pathname.slice(1)}`);
});

test('probes that fail by lost claims do not clear a text that repeats', async () => {
  const { rig, probes, untilProbing, expectRefused } = await walledSite();
  await untilProbing();
  const doomed = (await probes()).slice(0, 2);
  const lost = ({ value, ...row }) => ({ ...row, rev: 'lost', value: { ...value, lost: LOST_TO_FAIL } });
  await rig.store.table.write(doomed.map((row) => ({ put: lost(row), over: row.rev })));
  await expectRefused();
});
