// A status bar calls `summary` every few seconds, so the usual case is answered before the rest of the program loads.
// This way it takes 1.4 times the CPU of `node -e 0`. The whole program takes 3.4 times, and the budget is 2.
import { writeSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { Connection, dial } from '../../protocol/connection.ts';
import { suitsSummary } from '../daemon/connect.ts';
import { settingsOf } from '../settings.ts';
import { FORMATS, summaryText } from './text.ts';

const ANSWER_MS = 1000;

const flag = { type: 'boolean' } as const;
const value = { type: 'string' } as const;
const OPTIONS = {
  json: flag,
  format: value,
  'no-autostart': flag,
  socket: value,
  since: value,
  'log-dir': value,
  'projects-dir': value,
};

async function ask(args: string[]): Promise<string | null> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const { json, format, socket, since } = values;
  const isKnownFormat = format === undefined || (!json && FORMATS.some((name) => name === format));
  if (positionals.join(' ') !== 'summary' || !isKnownFormat) return null;
  const settings = settingsOf({
    socket,
    since,
    logDir: values['log-dir'],
    projectsDir: values['projects-dir'],
  });
  const stream = await dial(settings.socket);
  if (!stream) return null;
  const connection = new Connection(stream);
  // Closing rejects the requests.
  setTimeout(() => connection.close(), ANSWER_MS).unref();
  connection.send({ op: 'subscribe', state: false });
  // A daemon that does not suit is asked nothing more, which would keep it alive.
  const about = await connection.request({ op: 'about' });
  const summary = suitsSummary(about, settings) ? await connection.request({ op: 'summary' }) : null;
  if (summary?.catching_up === false) return summaryText(summary, values);
  connection.close();
  return null;
}

/** Prints the summary of a running daemon. False for anything else, which the whole program then does or explains. */
export async function quickSummary(args: string[]): Promise<boolean> {
  try {
    const text = await ask(args);
    return text !== null && writeSync(1, `${text}\n`) > 0;
  } catch {
    return false;
  }
}
