import { amount, BadRecord, type Json, list, object, parseObject, string } from './json.ts';

/** The two stores that a MISHKAN install runs with a Neo4j database, and the keys that move their ports. */
export const DATABASE_STORES = [
  {
    name: 'memory',
    file: '.env',
    mcp: { key: 'COGNEE_PORT', port: 7777 },
    neo4j: { key: 'NEO4J_HTTP_PORT', port: 7716 },
  },
  {
    name: 'curated',
    file: '.env.curated',
    mcp: { key: 'CURATED_MCP_PORT', port: 7730 },
    neo4j: { key: 'CURATED_NEO4J_HTTP_PORT', port: 7731 },
  },
] as const;

const USER_KEYS = ['GRAPH_DATABASE_USERNAME', 'NEO4J_USERNAME', 'NEO4J_USER'];
const PASSWORD_KEYS = ['GRAPH_DATABASE_PASSWORD', 'NEO4J_PASSWORD'];
const PORT_KEYS: string[] = DATABASE_STORES.flatMap(({ mcp, neo4j }) => [mcp.key, neo4j.key]);
const WANTED_LINE = new RegExp(
  String.raw`^[ \t]*(?:export[ \t]+)?(${[...USER_KEYS, ...PASSWORD_KEYS, ...PORT_KEYS].join('|')})[ \t]*=(.*)`,
  'gm',
);

export interface StoreEnv {
  user: string;
  password: string | null;
  ports: Record<string, number>;
}

/** A value as Docker Compose reads it: `#` starts a comment only after a space and outside quotes. */
function envValue(raw: string): string {
  const quoted = /^\s*(?:'([^']*)'|"((?:[^"\\]|\\.)*)")/.exec(raw);
  return quoted
    ? (quoted[1] ?? quoted[2]?.replace(/\\(["\\$])/g, '$1') ?? '')
    : raw.replace(/\s#.*/, '').trim();
}

/** Picks out the database's login and ports. The file also holds API keys, whose lines are never parsed. */
export function parseStoreEnv(text: string): StoreEnv {
  const values = new Map([...text.matchAll(WANTED_LINE)].map(([, key, raw = '']) => [key, envValue(raw)]));
  const first = (keys: string[]): string | undefined => keys.map((key) => values.get(key)).find(Boolean);
  const ports: StoreEnv['ports'] = {};
  for (const key of PORT_KEYS) {
    const value = values.get(key);
    if (!value) continue;
    const port = /^\d+$/.test(value) ? Number(value) : 0;
    if (port < 1 || port > 65_535) throw new BadRecord(`${key} is not a port number`);
    ports[key] = port;
  }
  return { user: first(USER_KEYS) ?? 'neo4j', password: first(PASSWORD_KEYS) ?? null, ports };
}

/** The store that an MCP server stands for, if any: `cognee-memory` is `memory`, and `cognee` is `work`. */
export function storeOfServer(server: string): string | null {
  const match = /^cognee[-_]?(.*)/i.exec(server);
  return match && (match[1] || 'work');
}

export interface Answer {
  status: number;
  body: string;
}

function bodyOf({ body }: Answer): Json {
  try {
    return parseObject(body);
  } catch {
    return {};
  }
}

/** Reads the answer to `GET /health`, of the MCP server or of the REST backend. */
export function parseHealth(answer: Answer): { up: boolean; detail: string | null } {
  const said = /^(?:not ready|unhealthy|error|down)$/.exec(string(bodyOf(answer).status) ?? '')?.[0];
  const code = answer.status === 200 ? null : `health check: HTTP ${answer.status}`;
  return { up: answer.status < 500 && !said, detail: said ? `health check: ${said}` : code };
}

const STATEMENT = 'MATCH (n) RETURN count(n)';

/** Neo4j's HTTP API, then the Query API that replaces it. */
export const COUNT_REQUESTS = [
  { path: '/db/neo4j/tx/commit', body: JSON.stringify({ statements: [{ statement: STATEMENT }] }) },
  { path: '/db/neo4j/query/v2', body: JSON.stringify({ statement: STATEMENT }) },
];

export type Count = { nodes: number; fault: null } | { nodes: null; fault: string };

/** Reads the answer of either API. Of an error it keeps only the code, as a message may quote anything. */
export function parseCount(answer: Answer): Count {
  const failed = (fault: string): Count => ({ nodes: null, fault });
  if (answer.status === 401) return failed('Neo4j refused the password (HTTP 401)');
  const body = bodyOf(answer);
  // A failed query still answers 200.
  const errors = list(body.errors);
  if (errors.length > 0) {
    return failed(
      /^Neo\.[A-Za-z.]{1,100}$/.exec(string(object(errors[0]).code) ?? '')?.[0] ?? 'the query failed',
    );
  }
  if (answer.status >= 300) return failed(`HTTP ${answer.status}`);
  const row = object(list(object(list(body.results)[0]).data)[0]).row ?? list(object(body.data).values)[0];
  const nodes = amount(list(row)[0]);
  return nodes === null ? failed('the answer holds no count') : { nodes, fault: null };
}
