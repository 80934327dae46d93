import type { MessagePort, Worker } from 'node:worker_threads';
import { type Endpoint, expose, type Remote, wrap } from 'comlink';
import adapter from 'comlink/dist/umd/node-adapter.js';

const endpoint = adapter as unknown as (port: MessagePort | Worker) => Endpoint;

export const connectTo = <Api>(port: MessagePort | Worker): Remote<Api> => wrap<Api>(endpoint(port));

export const serveOn = (port: MessagePort, api: object): void => expose(api, endpoint(port));
