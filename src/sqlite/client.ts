// Any thread may ask, those of a pool too. The main thread, which supervises the driver, hears them on a named channel.
import { once } from 'node:events';
import { BroadcastChannel, threadId } from 'node:worker_threads';
import { BadRecord } from '../formats/json.ts';
import type { Queries } from './sql.ts';

export const REQUESTS = 'sqlite';

export interface Job {
  provider: string;
  query: string;
  database: string;
  argument: unknown;
}

/** The result is JSON, so that the main thread only passes a string on. */
export type Answer = { result: string } | { cause: string };

export type Request = { job: Job; canWait: boolean; replyTo: string } | { provider: string; isKept: boolean };

let asked = 0;

export function post(name: string, message: Request | Answer): void {
  const channel = new BroadcastChannel(name);
  channel.postMessage(message);
  channel.close();
}

/** The way to a provider's `queries`. */
export const sqliteClient = <All extends Queries>(provider: string) => ({
  /** Throws a `BadRecord` with the cause of a failure. With `canWait`, as for history, whatever is live goes first. */
  async ask<Name extends keyof All & string>(
    query: Name,
    database: string,
    argument: Parameters<All[Name]>[1],
    canWait = false,
  ): Promise<ReturnType<All[Name]>> {
    const reply = new BroadcastChannel(`${REQUESTS}:${threadId}:${++asked}`);
    post(REQUESTS, { job: { provider, query, database, argument }, canWait, replyTo: reply.name });
    const [{ data: answer }] = (await once(reply as never, 'message')) as [{ data: Answer }];
    reply.close();
    if ('cause' in answer) throw new BadRecord(answer.cause);
    return JSON.parse(answer.result);
  },

  /** While a client runs, its next row should not have to wait for the driver to start. */
  keepDriverRunning: (isKept: boolean): void => post(REQUESTS, { provider, isKept }),
});
