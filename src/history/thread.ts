import { parentPort } from 'node:worker_threads';
import { DEFAULT_PROVIDER } from '../providers/index.ts';
import { type Job, work } from './job.ts';
import type { FilePart } from './part.ts';

// The likeliest parser loads while the main thread is still listing files.
void DEFAULT_PROVIDER.stores.transcript();

const tasks: FilePart[][] = [];
let working = Promise.resolve();

parentPort?.on('message', (job: Job) => {
  for (const task of JSON.parse(job.tasks)) tasks.push(task);
  working = working.then(() => work(tasks, job, (done) => parentPort?.postMessage(JSON.stringify(done))));
});
