import { manifestPath } from '../formats/agent-tty/layout.ts';
import { type Manifest, MAX_MANIFEST_BYTES, parseManifest } from '../formats/agent-tty/manifest.ts';
import { type Loaded, loadFile } from '../tail/load.ts';

export const loadManifest = (folder: string): Loaded<Manifest> =>
  loadFile(manifestPath(folder), MAX_MANIFEST_BYTES, parseManifest);
