// Only the tables session, message, part and event are read: others hold credentials.
import { callDetail, promptTexts, reply } from './detail.ts';
import { sessions } from './sessions.ts';
import { agentMeta, transcript } from './transcript.ts';

export const QUERIES = { sessions, transcript, agentMeta, callDetail, reply, promptTexts };
