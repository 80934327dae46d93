import { searchFile } from '../../history/search/file.ts';
import type { SessionFile } from '../../model/files.ts';
import { faultOf } from '../../tail/load.ts';

export interface SearchTask {
  file: SessionFile;
  text: string;
}

/** A task of the search. A file that cannot be read is reported by the scan. */
export default ({ file, text }: SearchTask): Promise<boolean> =>
  searchFile(file, text).catch((error) => Boolean(void faultOf(error)));
