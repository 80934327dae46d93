import { cogneeSource } from '../cognee/source.ts';
import { runSource } from '../source.ts';

runSource(cogneeSource);
