import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect } from 'vitest';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { until } from '../support/until.js';

/** A home whose daemon polls a hundred times as often. */
export const hurriedHome = (env = {}) => scratchHome({ MISHKAN_POLL_SCALE: '0.01', ...env });

/** A project's folder, with a live session in it. */
export function sessionIn(scratch, folder) {
  mkdirSync(scratch.path(folder), { recursive: true });
  const session = new FakeSession(scratch, { cwd: scratch.path(folder) });
  return session.append(session.prompt());
}

/** An HTTP server on a free loopback port. Assign to `answer` to change what it does. */
export async function serve(scratch, answer) {
  let latest;
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    service.requests.push({ method, url, headers });
    latest = [request, response];
    await service.answer(request, response);
  });
  const service = {
    answer,
    requests: [],
    port: 0,
    open: () => once(server.listen(service.port, '127.0.0.1'), 'listening'),
    /** Ends a hang, for the request that is waiting too. */
    async recover(next) {
      service.answer = next;
      if (latest[1].headersSent) latest[1].end();
      else if (!latest[1].destroyed) await next(...latest);
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  await service.open();
  service.port = server.address().port;
  service.origin = `http://127.0.0.1:${service.port}`;
  scratch.onCleanup(service.close);
  return service;
}

export const reply =
  (status, body = {}, headers = {}) =>
  (_, response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));

export const hang = () => {};

/** Resolves once the service has had `count` more requests. */
export function askedAgain(service, count = 1) {
  const wanted = service.requests.length + count;
  return until(() => service.requests.length >= wanted);
}

/** The payloads of the events of one type that belong to no session, oldest first. */
export const told = (client, type) =>
  Object.values(client.state.recent_events)
    .filter((event) => event.type === type)
    .sort((a, b) => a.offset - b.offset)
    .map((event) => event.payload);

export const problems = (client, source) => client.state.sources[source].problems;

/** Restarts an actor, and resolves once its successor has sent all that it has. */
export async function restart(client, name) {
  const { restarts } = await client.actor(name);
  expect(await client.request({ op: 'restart', actor: name })).not.toHaveProperty('error');
  await until(async () => {
    const actor = await client.actor(name);
    return actor.restarts > restarts && actor.state !== 'restarting';
  });
  await client.sync();
}

/** A line appended now still reaches the client. */
export async function expectLiveLines(client, session) {
  const before = client.state.sessions[session.id].usage.requests;
  session.append(session.reply());
  await until(() => client.state.sessions[session.id].usage.requests > before);
}
