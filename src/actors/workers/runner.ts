import { runActors } from '../../supervisor/run-actors.ts';

runActors();
