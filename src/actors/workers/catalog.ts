import { catalogSource } from '../catalog/source.ts';
import { runSource } from '../source.ts';

runSource(catalogSource);
