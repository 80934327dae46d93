import { busFacts } from '../../formats/bus/line.ts';
import { readerOf } from '../reader/reader.ts';
import { runSource } from '../source.ts';

runSource(readerOf({ line: busFacts }));
