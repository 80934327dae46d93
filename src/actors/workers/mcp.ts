import type { ConfiguredServer } from '../../providers/setup.ts';
import type { Probe, ServerReading } from '../../model/readings.ts';
import { MISSED } from '../../supervisor/deadline.ts';
import { FileCache } from '../../tail/file-cache.ts';
import { ask } from '../polling/http.ts';
import { type Attempt, Polls } from '../polling/polls.ts';
import { NO_ANSWER, PROBE_DEADLINE_MS, watchServices } from '../polling/services.ts';
import { setupsOf } from '../providers.ts';
import { sourceActor } from '../source.ts';

const PERIOD_MS = 60_000;
/** What a gateway answers when the server behind it is gone. Any other code comes from a living server. */
const GATEWAY_FAILURES = [502, 503, 504];

/** Without this, the Python SDK 1.x opens a session for any request, and never frees it. */
const NO_SESSION = { 'mcp-session-id': 'mishkan-watch-probe' };

type Target = NonNullable<ConfiguredServer['address']>;

/** OPTIONS, because a GET opens a session on an SSE server, and frameworks route HEAD to the same handler. */
async function probe({ shown, probed }: Target, attempt: Attempt): Promise<Probe> {
  const reply = await attempt(shown, PROBE_DEADLINE_MS, (signal) =>
    ask(probed, { method: 'OPTIONS', headers: NO_SESSION }, signal),
  );
  if (reply === MISSED) return { status: 'stale', detail: NO_ANSWER };
  if ('failure' in reply) return { status: 'down', detail: reply.failure };
  if (GATEWAY_FAILURES.includes(reply.status)) return { status: 'down', detail: `HTTP ${reply.status}` };
  return { status: 'up', detail: reply.status >= 500 ? `answers with HTTP ${reply.status}` : null };
}

const targetOf = (server: ConfiguredServer): Target | null => (server.disabled ? null : server.address);

function readingOf(server: ConfiguredServer, result: Probe | null): [string, ServerReading] {
  const { name, project, scope, transport, address, fault, disabled } = server;
  const reason = disabled ? 'disabled' : (fault ?? 'not seen in a transcript');
  const unprobed = targetOf(server) ? null : reason;
  return [
    [scope, project, name].filter((part) => part !== null).join(':'),
    { name, project, scope, transport, url: address?.shown ?? null, unprobed, disabled, probe: result },
  ];
}

/** Lists the configured MCP servers, and probes those that have a URL. It launches none. */
export default sourceActor(async (context) => {
  const { config, sender, actor } = context;
  const setups = await setupsOf(config);
  const files = new FileCache();
  let servers: ConfiguredServer[] = [];
  const polls = new Polls<Target, Probe>(actor, {
    concurrency: 16,
    poll: ({ target }, attempt) => probe(target, attempt),
    publish(items) {
      const readings = servers.map((server) =>
        readingOf(server, items.get(targetOf(server)?.probed ?? '')?.result ?? null),
      );
      sender.publish('servers', Object.fromEntries(readings));
    },
  });
  return watchServices(context, {
    periodMs: PERIOD_MS,
    files,
    polls,
    discover(projects) {
      servers = files.pass(() => setups.flatMap((setup) => setup.mcpServers(files, projects)));
      sender.report(files.problems);
      // Projects that name the same server share one probe.
      return new Map(
        servers.flatMap((server) => targetOf(server) ?? []).map((target) => [target.probed, target]),
      );
    },
  });
});
