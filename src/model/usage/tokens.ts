import type { Usage } from '../schema/usage.ts';

export const cacheWrites = (usage: Usage): number => usage.cache_write_5m + usage.cache_write_1h;

export const promptTokens = (usage: Usage): number => usage.tokens_in + usage.cache_read + cacheWrites(usage);

export const allTokens = (usage: Usage): number => promptTokens(usage) + usage.tokens_out;
