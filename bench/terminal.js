import { execa } from 'execa';

/** A tmux control client on a terminal: it presses keys and sees output with no process started in between. */
export async function control(scratch, terminal) {
  const socket = await terminal.tmux('display', '-p', '#{socket_path}');
  const client = execa('tmux', ['-S', socket, '-C', 'attach'], { buffer: false, reject: false });
  scratch.onCleanup(() => client.kill());
  let [seen, check] = ['', () => {}];
  client.stdout.on('data', (chunk) => {
    seen += chunk;
    check();
  });
  await new Promise((resolve) => (check = resolve));
  return {
    press: (key) => client.stdin.write(`send-keys ${key}\n`),
    /** Resolves once the program has written a text, from now on. */
    written(text) {
      seen = '';
      return new Promise((resolve) => (check = () => seen.includes(text) && resolve()));
    },
  };
}
