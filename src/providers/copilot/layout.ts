// The root also holds credentials, so nothing in it is opened but these.

export const SESSIONS = 'session-state';
export const DATABASE = 'session-store.db';
export const OPEN_SESSIONS = 'open-sessions-state.json';
/** In `logs`. */
export const LOG = /^process-\d+-([1-9]\d{0,8})\.log$/;

export const isSessionId = (name: string): boolean => /^\w[\w.-]*$/.test(name) && !(name in {});

// In a session's folder.
export const EVENTS = 'events.jsonl';
export const WORKSPACE = 'workspace.yaml';
export const LOCK = /^inuse\.([1-9]\d{0,8})\.lock$/;

/** The stamp of a conversation's `side_requests` begins with this if the database has no rows of it. */
export const NO_ROWS = 'no rows';
