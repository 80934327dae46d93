import { readFileSync, watch } from 'node:fs';
import type { WriteStream } from 'node:tty';
import { fileURLToPath } from 'node:url';
import { engines } from '../../../package.json';
import { checkRenderer, type RendererReadiness } from '../../terminals/renderers/readiness.ts';
import { DEFAULT_RENDERER, RENDERER_NAMES } from '../../terminals/renderers/renderer.ts';
import { orElse } from '../../tail/load.ts';
import { colourDepth } from '../../ui/app/tty.ts';
import { fail, type Finding, type Findings, info, ok, refusalOf, warn } from './finding.ts';

const LEAST_NODE = engines.node.replace('>=', '');
/** The least that a Linux kernel allows by default. */
const USUAL_WATCHES = 8192;
const COMFORTABLE = { cols: 80, rows: 24 };
const RAISE_LIMITS =
  'Raise the limits: sudo sysctl fs.inotify.max_user_watches=524288 fs.inotify.max_user_instances=512';

export function node(running: string, platform: string): Finding {
  if (running.localeCompare(LEAST_NODE, 'en', { numeric: true }) < 0) {
    return fail(`${running} is too old`, `Install Node ${LEAST_NODE} or later`);
  }
  if (platform === 'linux' || platform === 'darwin') return ok(`${running} on ${platform}`);
  return warn(`${running} on ${platform}, which is not supported`, 'Use Linux, WSL or macOS');
}

const inotifyLimit = (name: string): number | null =>
  orElse(null, () => Number(readFileSync(`/proc/sys/fs/inotify/${name}`, 'utf8')));

export function watches(refusal: string | null, maxWatches: number | null, platform: string): Finding {
  if (refusal) {
    const remedy = platform === 'linux' ? RAISE_LIMITS : 'Raise the limit on open files: ulimit -n 4096';
    return warn(`files cannot be watched (${refusal}), so they are polled`, remedy);
  }
  if (maxWatches === null) return ok('files can be watched');
  const limits = `${maxWatches} inotify watches, ${inotifyLimit('max_user_instances') ?? '?'} instances`;
  return maxWatches < USUAL_WATCHES ? warn(`only ${limits}`, RAISE_LIMITS) : ok(limits);
}

export function terminal(tty: WriteStream | undefined, env: NodeJS.ProcessEnv): Finding | Finding[] {
  if (!tty)
    return info('not interactive, so its abilities are unknown', 'Run doctor where you will run the viewer');
  const { columns: cols, rows } = tty;
  const term = env.TERM ?? '';
  const locale = env.LC_ALL || env.LC_CTYPE || env.LANG || '';
  const colourBits = colourDepth(tty);
  const colours =
    colourBits > 8 ? '24-bit colour' : colourBits > 1 ? `${2 ** colourBits} colours` : 'no colour';
  const findings = [
    (term === '' || term === 'dumb') &&
      warn(
        `TERM is ${term || 'not set'}`,
        'Use a terminal that can move its cursor, and set TERM=xterm-256color',
      ),
    (cols < COMFORTABLE.cols || rows < COMFORTABLE.rows) &&
      warn(`${cols}x${rows} is cramped`, `Make it ${COMFORTABLE.cols}x${COMFORTABLE.rows} or more`),
    !/utf-?8/i.test(locale) &&
      warn(
        `the locale is ${locale || 'not set'}, so symbols may be garbled`,
        'Set a UTF-8 one, such as LANG=C.UTF-8',
      ),
    colourBits < 8 && info(colours, 'For the full palette, unset NO_COLOR and set COLORTERM=truecolor'),
  ].filter((finding) => finding !== false);
  return findings.length > 0 ? findings : ok(`${term}, ${cols}x${rows}, ${colours}, ${locale}`);
}

export function renderer(name: string, readiness: RendererReadiness): Finding {
  const isDefault = name === DEFAULT_RENDERER;
  if (readiness.ready)
    return ok(`${name} is ready${isDefault ? ' (the default), so the dashboard can run' : ''}`);
  return (isDefault ? fail : info)(readiness.cause, readiness.remedy);
}

/** Whether this machine can run the programs. */
export async function checkMachine(): Promise<Findings> {
  const { versions, platform, env, stdout, stderr } = process;
  const watchRefusal = refusalOf(() => watch(fileURLToPath(import.meta.url)).close());
  const tty = [stdout, stderr].find((stream) => stream.isTTY);
  return {
    node: node(versions.node, platform),
    watch_limits: watches(watchRefusal, inotifyLimit('max_user_watches'), platform),
    terminal: terminal(tty, env),
    renderer: await Promise.all(
      RENDERER_NAMES.map(async (name) => renderer(name, await checkRenderer(name))),
    ),
  };
}
