import type { AppApi } from './page.ts';

const COMMAND_MS = 6000;

export function copyCommand(app: AppApi, command: string): void {
  app.copy(command);
  // A terminal does not say whether it has obeyed.
  app.notify(`Sent to the clipboard: ${command}`, COMMAND_MS);
}
