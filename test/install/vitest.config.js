import { defineConfig } from 'vitest/config';
import usual from '../../vitest.config.js';

// Apart from the other tests, because these reach the npm registry and rebuild dist/.
export default defineConfig({
  test: { ...usual.test, include: ['test/install/*.install.js'], testTimeout: 600_000, hookTimeout: 600_000 },
});
