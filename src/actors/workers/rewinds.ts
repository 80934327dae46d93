import { rewindsSource } from '../rewinds/source.ts';
import { sourceActor } from '../source.ts';

export default sourceActor(rewindsSource);
