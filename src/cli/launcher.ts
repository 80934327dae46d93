#!/usr/bin/env node
// The installed `mishkan-watch`. It answers the usual `summary` itself, and hands all else to a larger program.

async function launch(args: string[]): Promise<void> {
  // Exiting at once spares the closing of the socket and Node's own clean-up.
  if (args.includes('summary') && (await (await import('./summary/quick.ts')).quickSummary()))
    process.exit(0);
  await import('./bin/mishkan-watch.ts');
}

void launch(process.argv.slice(2));
