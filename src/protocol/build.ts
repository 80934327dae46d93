/** Tells one build from another. `scripts/build.js` replaces this text with a digest of all the code that it has built. */
export const BUILD: string = '@BUILD_DIGEST@';
