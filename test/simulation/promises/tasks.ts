// Nothing lost: a task takes only the steps of its diagram, and is `done` only once its records are durable.
import { markOf, splitMarks } from '../../../shared/engine/frontier/lane-claims.js';
import type { Lane } from '../../../shared/engine/frontier/lanes.js';
import { heldText, isOpen, isProbe, type Task } from '../../../shared/engine/state/task.js';
import { Broken, type World } from '../world.js';
import type { Orders } from './orders.js';

export interface TaskWatch {
  /** A response replaces the worker's last one from that URL, which a follower has no claim of its own to clear. */
  onReceived(worker: string, url: string): void;
  onRecords(worker: string, url: string, served: number): void;
  onLie(worker: string, url: string): void;
  onStaged(content: Buffer): void;
  onTask(id: string, task: Task | undefined, old: Task | undefined, rev: string): void;
  onLane(lane: Lane | undefined, old: Lane | undefined): void;
  /** A run has begun to close. */
  onClosing(): void;
  /** Its keeper says that no task is open. */
  onClosed(): void;
  /** The tasks that are neither `done` nor `failed`, by id. */
  unfinished: Map<string, Task>;
  /** The URLs of the tasks that have ended in some run. */
  ended: Set<string>;
  /** The latest walk in which a try that was lied to has come to an outcome, or 0. */
  walkLiedTo: number;
}

export function watchTasks(world: World, { erasing }: Orders): TaskWatch {
  /** The last response with records that each worker got from each URL, since it claimed that. */
  const received = new Map<string, number>();
  const liedTo = new Set<string>();
  const staged = new Set<number>();
  const unfinished = new Map<string, Task>();
  const ended = new Set<string>();
  /** The open tasks, and who opened those that are new since the run began to close, but for links. */
  const open = new Map<string, string | undefined>();
  let stoodStill = true;

  /** The mark of each task's present revision, the URL behind each mark, and who has claimed which in a lane's row. */
  const marks = new Map<string, string>();
  const urls = new Map<string, string>();
  const claimedInLanes = new Set<string>();

  function onClaim(held: string) {
    received.delete(held);
    liedTo.delete(held);
  }

  function judge(id: string, task: Task, old: Task | undefined) {
    // A follower has no row until it has been tried, and the claim on the page that led to it stands for its own.
    const isFollower = old === undefined && task.run !== undefined && (task.state !== 'done' || 'followed' in task);
    const wasClaimed = isFollower || old?.state === 'fetching' || claimedInLanes.has(`${world.actor} ${marks.get(id)}`);
    const lost = (what: string) => new Broken('nothing lost', `the task for ${task.url} ${what}.`);
    const held = `${world.actor} ${task.url}`;
    if (old && task.walk < old.walk) throw lost(`went back from walk ${old.walk} to ${task.walk}`);
    if (task.state === 'failed' && !task.error) throw lost('failed with no reason');
    if (task.state === 'fetching') {
      if (old?.state !== 'pending' && old?.state !== 'fetching') throw lost(`was claimed while ${old?.state}`);
      onClaim(held);
    }
    // A probe gives nothing. It ends with the result that an earlier run gave it.
    if (isProbe(task) && task.state !== 'failed') return;
    if (wasClaimed && task.run !== undefined && liedTo.has(held))
      watch.walkLiedTo = Math.max(watch.walkLiedTo, task.walk);
    if (task.state !== 'done' || task.run === undefined || old?.state === 'done') return;
    const isBeyondMaxDepth = task.counts?.cutOff && old?.walk !== task.walk;
    if (isBeyondMaxDepth) return;
    if (!wasClaimed) throw lost('is done, and was not claimed');
    if (heldText(task)) return;
    const served = received.get(held);
    // A fetcher leaves erased records out, and those may be all that an answer had.
    if (served !== undefined && erasing.size === 0 && !staged.has(served))
      throw lost(`is done, and answer ${served} is not staged`);
  }

  const watch: TaskWatch = {
    unfinished,
    ended,
    walkLiedTo: 0,
    onLie: (worker, url) => liedTo.add(`${worker} ${url}`),
    onReceived: (worker, url) => onClaim(`${worker} ${url}`),
    onRecords: (worker, url, served) => received.set(`${worker} ${url}`, served),
    onStaged(content) {
      for (const [, served] of content.toString().matchAll(/"(?:served|summary)":"?(\d+)/g)) staged.add(Number(served));
    },
    onClosing() {
      stoodStill = open.size === 0;
      for (const id of open.keys()) open.set(id, undefined);
    },
    // A worker that has lost its claim may still open a task, so a moment with none is all that can be asked.
    onClosed() {
      if (!stoodStill || [...open.values()].includes(world.actor))
        throw new Broken('nothing lost', `a run ended with ${open.size} tasks open.`);
    },
    onLane(lane, old) {
      const before = new Set(splitMarks(old?.claims));
      for (const mark of splitMarks(lane?.claims).filter((mark) => !before.has(mark))) {
        claimedInLanes.add(`${world.actor} ${mark}`);
        onClaim(`${world.actor} ${urls.get(mark)}`);
      }
    },
    onTask(id, task, old, rev) {
      if (task) judge(id, task, old);
      const mark = markOf({ sk: id, rev });
      marks.set(id, mark);
      if (task) urls.set(mark, task.url);
      // Only a try finds links, and the keeper's own process may have one going whose claim is lost.
      const isNewLink = task && task.depth > 0 && old?.walk !== task.walk;
      if (!task || !isOpen(task)) open.delete(id);
      else if (!open.has(id)) open.set(id, isNewLink ? undefined : world.actor);
      stoodStill ||= open.size === 0;
      if (task && task.state !== 'done' && task.state !== 'failed') unfinished.set(id, task);
      else unfinished.delete(id);
      if (task && !unfinished.has(id) && task.run !== undefined) ended.add(task.url);
    },
  };
  return watch;
}
