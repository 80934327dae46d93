// Only the tables of sessions, messages, parts and events, and one key of `kv`, are read: others hold credentials.
import { callDetail, promptTexts, reply } from './detail.ts';
import { search } from './search.ts';
import { sessions } from './sessions.ts';
import { withTables } from './tables.ts';
import { agentMeta, messageCount, said, transcript, usagePages } from './transcript.ts';

export const QUERIES = {
  sessions: withTables(sessions),
  transcript: withTables(transcript),
  usagePages: withTables(usagePages),
  said: withTables(said),
  messageCount: withTables(messageCount),
  search: withTables(search),
  agentMeta: withTables(agentMeta),
  callDetail: withTables(callDetail),
  reply: withTables(reply),
  promptTexts: withTables(promptTexts),
};
