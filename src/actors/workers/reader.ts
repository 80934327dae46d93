import { readerSource } from '../reader/reader.ts';
import { sourceActor } from '../source.ts';

export default sourceActor(readerSource);
