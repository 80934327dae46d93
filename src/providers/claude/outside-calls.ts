import type { Effect, McpFact } from '../../model/facts.ts';
import { type Json, list, object, string } from '../../formats/json.ts';
import { identifier, summary } from '../../formats/text.ts';

// What a transcript tells of things outside Claude Code: knowledge stores and MCP servers.

export function cogneeEffect(tool: string, input: Json): Effect | null {
  // A plugin's server is named `plugin_PLUGIN_SERVER`.
  const [, store, op] = /^mcp__(?:plugin_(?:(?!__).)*_)?cognee[-_]?(.*?)__(.+)$/.exec(tool) ?? [];
  if (!op) return null;
  const query = summary(input.search_query ?? input.query ?? input.data ?? input.dataset_name, 120);
  return { type: 'cognee_op', payload: { store: store || 'work', op, query } };
}

/** The servers in a `deferred_tools_delta`, under the names that their tools carry. */
export function mcpServersIn(delta: Json): McpFact['servers'] {
  const servers = new Map<string, McpFact['servers'][number]>();
  const note = (entry: unknown, status: 'up' | 'down' | 'unknown', detail: string | null): void => {
    const name = identifier((string(entry) ?? string(object(entry).name))?.replace(/[^\w-]/g, '_'));
    if (name) servers.set(name, { name, status, detail });
  };
  for (const tool of list(delta.addedNames)) note(/^mcp__(.+?)__/.exec(string(tool) ?? '')?.[1], 'up', null);
  for (const entry of list(delta.pendingMcpServers)) note(entry, 'unknown', 'still connecting');
  for (const entry of list(delta.needsAuthMcpServers)) note(entry, 'unknown', 'needs authentication');
  for (const entry of list(delta.failedMcpServers)) note(entry, 'down', summary(object(entry).error));
  return [...servers.values()];
}
