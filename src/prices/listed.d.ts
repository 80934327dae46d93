import type { Model } from './model.ts';

/** The models of genai-prices, each with its ids in lower case. scripts/prices.js writes this module at build time. */
export function listedModels(): (Model & { ids: string[] })[];
