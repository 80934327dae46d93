import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';

/** The value of `const NAME = …` in a file of src. Most limits are private to their file, so its text is read. */
function constant(file, name) {
  const source = readFileSync(new URL(`../../src/${file}.ts`, import.meta.url), 'utf8');
  const expression = new RegExp(`const ${name} = (.+);`).exec(source)?.[1];
  if (!expression) throw new Error(`src/${file}.ts has no constant ${name}`);
  return runInNewContext(expression, { MIB: 2 ** 20 });
}

function formatBytes(bytes) {
  const power = Math.floor(Math.log2(bytes) / 10);
  return `${bytes / 1024 ** power} ${['bytes', 'KiB', 'MiB', 'GiB'][power]}`;
}

function format(name, value) {
  if (name.endsWith('_BYTES')) return formatBytes(value);
  if (name.endsWith('_MS')) return value < 1000 ? `${value} ms` : `${value / 1000} s`;
  return value.toLocaleString('en-US') + (name.endsWith('_CHARS') ? ' characters' : '');
}

/** The limits that a user can meet: what is limited, the file of src and its constant, and what happens past it. */
// prettier-ignore
const LIMITS = [
  ['A line of any log', 'tail/lines', 'MAX_LINE_BYTES', 'Skipped and reported'],
  ['A database row', 'sqlite/sql', 'MAX_VALUE_BYTES', 'Skipped and reported'],
  ['A file that is read whole', 'providers/text-store', 'MAX_DOCUMENT_BYTES', 'Reported'],
  ['A compressed Codex log, unpacked', 'tail/zstd', 'MAX_UNPACKED_BYTES', 'Read up to there, and reported'],
  ['A Codex script, in tool calls', 'providers/codex/script', 'MAX_USES', 'Shown as its source'],
  ['`config.json`', 'tail/config-file', 'MAX_BYTES', 'Reported'],
  ['Events kept for a session', 'model/events', 'RING_EVENTS', 'The oldest go; totals stay whole'],
  ['Sessions with a read mark', 'actors/seen-marks', 'MAX_MARKS', 'The oldest are unread again'],
  ["A record read for a session's detail", 'tail/excerpts', 'MAX_RECORD_BYTES', 'That part says so'],
  ["A reply or a call in a session's detail", 'actors/detail/read', 'MAX_TEXT_CHARS', 'Cut, with how much is missing'],
  ["A running command's output, in lines", 'actors/detail/read', 'MAX_OUTPUT_LINES', 'Its end is shown'],
  ['Files in a diff', 'git/file-diffs', 'MAX_FILES', 'The rest are left out'],
  ['Commits in a diff', 'actors/detail/diff', 'MAX_COMMITS', 'The rest are left out'],
  ['One file in a diff', 'git/file-diffs', 'MAX_FILE_BYTES', 'The file is only listed'],
  ['Changed lines of one file in a diff', 'git/file-diffs', 'MAX_FILE_LINES', 'The file is only listed'],
  ['Changed lines of a whole diff', 'git/file-diffs', 'MAX_TOTAL_LINES', 'Further files are only listed'],
  ['A prompt or a reply in a conversation', 'actors/log/entry', 'MAX_TEXT_CHARS', 'Cut'],
  ['A command in a conversation', 'actors/log/entry', 'MAX_COMMAND_CHARS', 'Cut'],
  ['The words of a search', 'formats/query', 'MAX_QUERY_CHARS', 'Refused'],
  ['Rows of History', 'model/schema/history', 'MAX_HISTORY_ROWS', 'The rest are counted'],
  ['The cache', 'history/cache-file', 'MAX_CACHE_BYTES', 'The rest is read each time'],
  ['Hosts', 'hosts/entries', 'MAX_HOSTS', 'Reported'],
  ["A host's sessions", 'hosts/far-state', 'MAX_FAR_SESSIONS', 'Its link is dropped'],
  ["A host's state", 'hosts/far-state', 'MAX_FAR_STATE_CHARS', 'Its link is dropped'],
  ["A host's reply", 'hosts/far-daemon', 'MAX_REPLY_CHARS', 'An error'],
  ['A filter in the viewer', 'ui/widgets/filter', 'MAX_PATTERN_CHARS', 'No more is typed'],
  ['Terminals mirrored at once', 'actors/mirror/pool', 'MAX_FOLLOWERS', 'A message in the view'],
  ['Terminals in an agent-tty home', 'terminals/agent-tty/home', 'MAX_TERMINALS_PER_HOME', 'The newest are listed'],
  ['tmux servers', 'terminals/tmux/lister', 'MAX_SERVERS', 'Reported'],
  ['MCP servers', 'providers/claude/mcp-config', 'MAX_SERVERS', 'Reported'],
  ['Agents, skills or saved workflows', 'actors/catalog/definition-files', 'MAX_DEFINITIONS', 'Reported'],
  ['`graph.json`', 'actors/workers/graphify', 'MAX_GRAPH_BYTES', 'Reported'],
  ["A hook's payload", 'cli/emit/stdin', 'MAX_PAYLOAD_BYTES', 'Dropped'],
  ['A settings file for `hooks install`', 'cli/user-file', 'MAX_BYTES', 'Refused'],
  ['A request on the socket', 'protocol/server', 'MAX_REQUEST_CHARS', 'The client is disconnected'],
  ['Unanswered requests of a client', 'protocol/server', 'MAX_PENDING_REQUESTS', 'An error frame'],
  ['Frames that a client has not read', 'protocol/peer', 'MAX_QUEUED_BYTES', 'Skipped; it gets a new snapshot'],
  ['A snapshot', 'protocol/wire', 'MAX_FRAME_CHARS', 'An error frame'],
];

export const limitRows = () =>
  LIMITS.map(([what, file, name, past]) => [what, format(name, constant(file, name)), past]);
