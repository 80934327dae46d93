import type { DetailApi } from '../reader/detail.ts';
import { readerSource } from '../reader/reader.ts';
import { sourceActor } from '../source.ts';

export default sourceActor(readerSource, {
  detail: async (config, index) => (await import('../reader/detail.ts')).readDetail(config, index),
  label: async (transcripts) => (await import('../label.ts')).readLabel(transcripts),
} satisfies DetailApi);
