import { readLabel } from '../detail/label.ts';
import { readDetail } from '../detail/read.ts';

const api = { detail: readDetail, label: readLabel };
export type DetailApi = typeof api;

/** Reads the texts that are never in the state, for the one client that asks. */
export default (): DetailApi => api;
