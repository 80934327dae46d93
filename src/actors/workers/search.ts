// A task of the search behind `sessions TEXT` and History.
export { searchParts as default } from '../../history/search/parts.ts';
