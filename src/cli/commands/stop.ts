import { setTimeout as pause } from 'node:timers/promises';
import { isInPrivateFolder } from '../../protocol/spare-socket.ts';
import { isAlive } from '../../os/proc.ts';
import { connectToDaemon, sideSockets, stopDaemon } from '../daemon/connect.ts';
import type { Command } from '../program.ts';

/** A daemon closes its connections first, and then takes up to 1.5 s to stop its actors. */
const EXIT_CHECKS = 200;
const CHECK_EVERY_MS = 10;

async function stopAt(socket: string): Promise<boolean> {
  const running = await connectToDaemon(socket);
  if (!running) return false;
  await stopDaemon(running);
  for (let left = EXIT_CHECKS; left > 0 && isAlive(running.about.pid); left--) await pause(CHECK_EVERY_MS);
  console.error(`Stopped the daemon (pid ${running.about.pid}).`);
  return true;
}

export function register(program: Command): void {
  program
    .command('stop')
    .description('stop the daemon; a viewer that is still open starts one of its own')
    .examples('mishkan-watchd stop')
    .run(async (settings) => {
      const sockets = [settings.socket, ...sideSockets(settings).filter(isInPrivateFolder)];
      const stopped = await Promise.all(sockets.map(stopAt));
      if (!stopped.includes(true)) console.error(`No daemon is running on ${settings.socket}.`);
    });
}
