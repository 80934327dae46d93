import { defineConfig } from 'vitest/config';
import { common } from '../../vitest.config.js';

// Apart from the other tests, because these reach the npm registry and rebuild dist/.
export default defineConfig({
  test: { ...common, include: ['test/install/*.install.js'], testTimeout: 600_000, hookTimeout: 600_000 },
});
