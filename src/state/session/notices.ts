import type { NoticeFact } from '../facts.ts';
import { later } from './lane.ts';

interface Task {
  /** Whether any notice of it was queued. Deliveries repeat the queued ones, which older clients lack. */
  queued: boolean;
  last: NoticeFact;
}

const newer = (a: NoticeFact, b: NoticeFact): NoticeFact =>
  a.ms === b.ms ? later(a, b) : a.ms > b.ms ? a : b;

/** The notices with which a session's background tasks ended. A task that is resumed ends again. */
export class Notices {
  private readonly byTask = new Map<string, Task>();
  private readonly byCall = new Map<string, NoticeFact>();

  add(notice: NoticeFact): void {
    const { taskId, toolUseId, queued } = notice;
    const task = this.byTask.get(taskId);
    if (!task || (queued && !task.queued)) this.byTask.set(taskId, { queued, last: notice });
    else if (queued === task.queued) task.last = newer(task.last, notice);
    if (toolUseId) this.byCall.set(toolUseId, newer(this.byCall.get(toolUseId) ?? notice, notice));
  }

  isRepeat({ taskId, queued }: NoticeFact): boolean {
    return !queued && this.byTask.get(taskId)?.queued === true;
  }

  lastOfTask(taskId: string): NoticeFact | undefined {
    return this.byTask.get(taskId)?.last;
  }

  lastOfCall(toolUseId: string): NoticeFact | undefined {
    return this.byCall.get(toolUseId);
  }
}
