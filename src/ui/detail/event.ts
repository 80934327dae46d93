import type { Event } from '../../model/schema/event.ts';
import { describeEvent } from '../event-text.ts';
import { formatClock, formatDate } from '../format.ts';
import { sessionTitle } from '../model/agents.ts';
import type { View } from '../model/view.ts';
import { type Line, paragraph } from '../paint/line.ts';
import { fieldLines } from './fields.ts';

/** What happened in a sentence, then its message, who did it, and the rest of its payload. */
export function eventLines(event: Event, view: View, width: number): Line[] {
  const session = view.state.sessions[event.session ?? ''];
  const agent = session?.agents[event.subagent_id ?? ''];
  // The sentence has the excerpt, and the id is of use only to a script.
  const { message, input_excerpt: _excerpt, tool_use_id: _id, ...payload } = event.payload;
  const own = {
    message: event.type === 'error' ? null : message,
    time: `${formatDate(event.ts).slice(0, 10)} ${formatClock(event.ts)}`,
    session: session && event.session ? sessionTitle({ id: event.session, session }, view) : event.session,
    agent: [event.agent, agent?.description].filter(Boolean).join(' · '),
    project: event.project,
  };
  const transcript = (agent ?? session)?.transcript;
  const failed = event.outcome === 'errored' || event.type === 'error';
  return [
    ...paragraph(describeEvent(event), width, { fg: failed ? 'error' : 'bright' }),
    ...fieldLines(own, width),
    ...fieldLines({ ...payload, transcript }, width),
  ];
}
