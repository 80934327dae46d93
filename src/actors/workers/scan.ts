// A task of the scan behind `usage` and `sessions`.
export { readParts as default } from '../../history/part.ts';
