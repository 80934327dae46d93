import { downText, type NamedHost, hostsDown } from '../host-text.ts';
import { hanging } from '../detail/text.ts';
import { formatAge } from '../format.ts';
import type { View } from '../model/view.ts';
import { type Line, look, type Part } from '../paint/line.ts';
import { SYMBOL } from './symbols.ts';
import { TextPanel } from './text-panel.ts';

export const hasHosts = ({ state }: View): boolean => Object.keys(state.hosts).length > 0;

/** For the status bar. */
export function hostsNote({ state }: View): Part {
  const [first, ...others] = hostsDown(state.hosts);
  if (others.length > 0) return look.warn(`⟳ ${others.length + 1} hosts down`);
  if (first) return look.warn(`⟳ ${first.name} down`);
  const connecting = Object.keys(state.hosts).find((name) => state.hosts[name]?.state === 'connecting');
  return connecting && look.dim(`⟳ connecting to ${connecting}`);
}

function linesOf(host: NamedHost, view: View, width: number): Line[] {
  const lead = [
    SYMBOL.stale,
    ' ',
    look.strong(host.name),
    look.dim(` (${formatAge(view.msSince(host.since))}) `),
  ];
  const remedy = host.failure?.remedy;
  return [
    ...hanging(lead, downText(host), width),
    ...(remedy ? hanging('  → ', remedy, width, { fg: 'dim' }) : []),
  ];
}

/** Each host whose link is down, with why and what to do. */
export const hostLines = (view: View): Line[] =>
  hostsDown(view.state.hosts).flatMap((host) => linesOf(host, view, view.size.width - 2));

export const createHosts = (): TextPanel => new TextPanel({ title: 'HOSTS DOWN', lines: hostLines });
