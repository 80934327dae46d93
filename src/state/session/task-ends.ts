import type { TaskEndFact } from '../../model/facts.ts';
import { later } from './order.ts';

interface Task {
  /** Whether any end of it was queued. Deliveries repeat the queued ones, which older clients lack. */
  queued: boolean;
  last: TaskEndFact;
}

const newer = (a: TaskEndFact, b: TaskEndFact): TaskEndFact =>
  a.ms === b.ms ? later(a, b) : a.ms > b.ms ? a : b;

/** How a session's background tasks ended. A task that is resumed ends again. */
export class TaskEnds {
  private readonly byTask = new Map<string, Task>();
  private readonly byCall = new Map<string, TaskEndFact>();

  add(end: TaskEndFact): void {
    const { taskId, toolUseId, queued } = end;
    const task = this.byTask.get(taskId);
    if (!task || (queued && !task.queued)) this.byTask.set(taskId, { queued, last: end });
    else if (queued === task.queued) task.last = newer(task.last, end);
    if (toolUseId) this.byCall.set(toolUseId, newer(this.byCall.get(toolUseId) ?? end, end));
  }

  isRepeat({ taskId, queued }: TaskEndFact): boolean {
    return !queued && this.byTask.get(taskId)?.queued === true;
  }

  lastOfTask(taskId: string): TaskEndFact | undefined {
    return this.byTask.get(taskId)?.last;
  }

  lastOfCall(toolUseId: string): TaskEndFact | undefined {
    return this.byCall.get(toolUseId);
  }
}
