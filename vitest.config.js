import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// A test often stands in for an agent. Its $TMUX would lead the daemon to the developer's own tmux server.
delete process.env.TMUX;

export const common = {
  setupFiles: ['test/support/setup.js'],
  // Tests mostly wait for programs, so even two cores keep three of them going.
  maxWorkers: Math.max(3, availableParallelism() - 1),
  // These bound a failure. No test waits for them to pass.
  testTimeout: 120_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 30_000, interval: 20 } },
};

const native = { ...common, name: 'native', include: ['test/**/*.test.js'] };

/** The tests of processes, panes and jumps again, with Linux passing for macOS. */
const macos = {
  ...common,
  name: 'macos',
  include: [
    'test/*/live*.test.js',
    'test/{os,tmux}/*.test.js',
    'test/claude/{sessions,teams}.test.js',
    'test/hosts/login.test.js',
  ],
  setupFiles: ['test/support/setup-macos.js', ...common.setupFiles],
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/other-clients.js',
    projects: (process.platform === 'linux' ? [native, macos] : [native]).map((test) => ({ test })),
  },
});
