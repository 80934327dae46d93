// What genai-prices lacks, each figure with its source. A test fails once it has a model that is added here.
import type { Model, Period } from './model.ts';

const rates = (input: number, cache_read: number, output: number): Period => ({ input, cache_read, output });

const claude = (input: number, cacheRead: number, output: number): Model => ({
  periods: [rates(input, cacheRead, output)],
  context_window: 1e6,
});

const gpt = (input: number, cacheRead: number, output: number): Model => ({
  periods: [
    {
      ...rates(input, cacheRead, output),
      long_context: { above: 272_000, ...rates(2 * input, 2 * cacheRead, 1.5 * output) },
    },
  ],
  context_window: 1_050_000,
});

export const ADDED_MODELS: Record<string, Model> = {
  // platform.claude.com/docs/en/about-claude/pricing in December 2026, and the costs that Claude Code 2.1.358 reports.
  'claude-fable-5-2': claude(8, 0.2, 40),
  'claude-mythos-5-1': claude(10, 0.25, 50),
  'claude-mythos-5': claude(10, 1, 50),
  'claude-opus-5-6': claude(4, 0.2, 20),
  'claude-sonnet-5-6': claude(2, 0.1, 10),
  // developers.openai.com/api/docs/pricing in December 2026. The windows: github.com/BerriAI/litellm/discussions/52347
  // and apidog.com/jp/blog/what-is-gpt-6-1-terra.
  'gpt-6.2-astra': gpt(8, 0.4, 40),
  'gpt-6.2-sol': gpt(2, 0.1, 10),
  'gpt-6.1-terra': gpt(1, 0.05, 5),
  // github.com/BerriAI/litellm/discussions/58200 and docs.laozhang.ai/en/announcements/gpt-6-3-astra-2026-12, which agree.
  'gpt-6.3-astra': gpt(8, 0.4, 40),
};

/** Figures of models that are listed or added. */
export const ADDED_FIGURES: [ids: string[], figures: Partial<Model>][] = [
  // Anthropic's pricing page in December 2026.
  [['claude-fable-5-2', 'claude-opus-5-5', 'claude-opus-5', 'claude-opus-4-8'], { fast_multiplier: 2 }],
  // Earlier versions of that page.
  [['claude-opus-4-7', 'claude-opus-4-6'], { fast_multiplier: 6 }],
  [
    ['claude-sonnet-4'],
    { periods: [{ ...rates(3, 0.3, 15), long_context: { above: 200_000, ...rates(6, 0.6, 22.5) } }] },
  ],
  // OpenAI's pricing page in December 2026.
  [['gpt-6.2-astra', 'gpt-6.2-sol', 'gpt-6.1-terra'], { fast_multiplier: 2 }],
  // Inferred: both of its sources give it the price of 6.2 Astra, but neither spells out the fast rate.
  [['gpt-6.3-astra'], { fast_multiplier: 2 }],
  // apidog.com/de/blog/gpt-6-1-terra-pricing, after that page.
  [['gpt-6.1-terra'], { flex_multiplier: 0.5 }],
  // Gemini CLI 0.72.0. genai-prices rounds these windows to a million, or has none.
  [
    [
      'gemini-2.5-pro',
      'gemini-2.5-flash-lite',
      'gemini-3-pro-preview',
      'gemini-3-flash-preview',
      'gemini-3.1-pro-preview',
      'gemini-3.1-flash-lite',
      'gemini-3.5-flash',
      'gemini-3.5-flash-lite',
      'gemini-3.6-flash',
      'gemini-3.7-flash',
      'gemini-3.8-flash',
    ],
    { context_window: 1_048_576 },
  ],
];
