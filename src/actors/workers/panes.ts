import { panesSource } from '../panes/source.ts';
import { sourceActor } from '../source.ts';

export default sourceActor(panesSource);
