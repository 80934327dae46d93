import { randomUUID } from 'node:crypto';
import type { Json } from '../../formats/json.ts';
import type { DemoProject } from '../project.ts';
import { type Coroutine, inTurn, type Simulation } from '../simulation.ts';

const MODEL = 'gemini-3.1-pro-preview';
const PROJECT_FOLDER = '.gemini/tmp/demo';
const PAGES = ['install', 'billing', 'webhooks', 'errors', 'limits', 'changelog'];

/** A Gemini CLI session: a log, and a process of that name in its project. */
class DemoChat {
  private readonly file: string;
  private readonly log: (record: object) => void;
  private readonly quit: () => void;
  private promptTokens = 9000;

  constructor(
    private readonly sim: Simulation,
    project: DemoProject,
  ) {
    const sessionId = randomUUID();
    this.quit = sim.folder.runIn(project.path, 'gemini');
    // Later than the process's start, which is known only to a clock tick.
    sim.nowMs = Date.now() + 50;
    const minute = sim.nowIso.slice(0, 16).replace(':', '-');
    this.file = `${PROJECT_FOLDER}/chats/session-${minute}-${sessionId.slice(0, 8)}.jsonl`;
    sim.folder.write(`${PROJECT_FOLDER}/.project_root`, project.path);
    this.log = sim.folder.log(this.file);
    this.log({ sessionId, startTime: sim.nowIso, kind: 'main' });
  }

  *work(): Coroutine {
    this.log(this.message('user', [{ text: 'Mend the dead links' }]));
    for (const page of PAGES) {
      const file_path = `guides/${page}.md`;
      const link = `https://docs.example.com/${page}`;
      yield* this.call('web_fetch', { prompt: `Find where ${link} has moved` }, 15_000);
      const edit = { file_path, old_string: link, new_string: link.replace('.com/', '.com/v2/') };
      yield* this.call('replace', edit, 300, { diffStat: { model_added_lines: 1, model_removed_lines: 1 } });
    }
    this.log(this.reply(`Mended a link in each of ${PAGES.length} guides.`));
  }

  remove(): void {
    this.quit();
    this.sim.folder.remove(this.file);
  }

  private *call(name: string, args: Json, runMs: number, resultDisplay?: Json): Coroutine {
    const reply = this.reply('');
    const call = { id: `${name}_${this.sim.nowMs}_0`, name, args };
    this.log({ ...reply, toolCalls: [{ ...call, status: 'scheduled' }] });
    yield runMs;
    this.log({
      ...reply,
      toolCalls: [{ ...call, status: 'success', timestamp: this.sim.nowIso, resultDisplay }],
    });
    yield this.sim.between(2000, 6000);
  }

  private reply(text: string): Json {
    const cached = this.promptTokens;
    const tokens = { input: (this.promptTokens += 2100), cached, output: 160, thoughts: 300 };
    return { ...this.message('gemini', text), model: MODEL, tokens };
  }

  private message(type: string, content: unknown): Json {
    return { id: randomUUID(), timestamp: this.sim.nowIso, type, content };
  }
}

/** It begins now and has no history, since a session that is older than a process is not that one's. */
export function startGemini(sim: Simulation, project: DemoProject): void {
  sim.startNow(inTurn(() => new DemoChat(sim, project)));
}
