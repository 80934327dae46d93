import { claude } from './claude/index.ts';
import { codex } from './codex/index.ts';
import { copilot } from './copilot/index.ts';
import { gemini } from './gemini/index.ts';
import { opencode } from './opencode/index.ts';
import { pi } from './pi/index.ts';
import type { Provider } from './provider.ts';

/** Every agent product. */
export const PROVIDERS: Provider[] = [claude, codex, gemini, opencode, copilot, pi];

/** The product in whose root our own files lie, and whose hooks are meant where none is named. */
export const DEFAULT_PROVIDER = claude;
