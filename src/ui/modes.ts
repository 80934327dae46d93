import type { AgentRef } from '../state/schema/polled.ts';
import type { Host, Screen } from './screen.ts';

/** What the command line hands to the modes. */
export type ModeOptions = Record<string, never>;

export interface ModeRequest {
  options: ModeOptions | undefined;
  /** What is selected in the tabs. */
  agent: AgentRef | null;
}

/** A full screen that a key opens over the tabs. */
export interface Mode {
  key: string;
  hint: string;
  help: string;
  open(host: Host, request: ModeRequest): Screen;
}

export const MODES: Mode[] = [];
