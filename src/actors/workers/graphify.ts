import { graphifySource } from '../graphify/source.ts';
import { runSource } from '../source.ts';

runSource(graphifySource);
