import { LINE_PARSERS } from '../../formats/line-parsers.ts';
import { readerOf } from '../reader/reader.ts';
import { runSource } from '../source.ts';

runSource(readerOf({ line: LINE_PARSERS.bus }));
