import { requireDaemon } from '../daemon/connect.ts';
import { UserError } from '../errors.ts';
import type { Command } from '../program.ts';

export function register(program: Command): void {
  program
    .command('restart')
    .description('terminate one actor, so that its supervisor starts it again')
    .argument('<actor>', 'a name from "status"')
    .examples('mishkan-watchd restart transcripts')
    .run(async (settings, actor: string) => {
      const { connection } = await requireDaemon(settings.socket);
      try {
        await connection.request({ op: 'restart', actor });
        console.error(`Restarting ${actor}.`);
      } catch (error) {
        throw connection.stream.destroyed ? error : new UserError((error as Error).message, 2);
      } finally {
        connection.close();
      }
    });
}
