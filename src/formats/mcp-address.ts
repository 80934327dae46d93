const MAX_URL_CHARS = 4096;
const SCHEMES = new Map([
  ['http:', 'http:'],
  ['https:', 'https:'],
  ['ws:', 'http:'],
  ['wss:', 'https:'],
]);

// Hosted servers often carry their key in the path. Only plain words of it are shown, and nothing
// from the first segment that looks generated is sent.
const PLAIN_SEGMENT = /^(?:[a-z]{0,10}|v\d{1,2})$/;
const GENERATED_SEGMENT = /^.{20}|^(?=.*[\dA-Z]).{8}|[$%=;]/;

export interface Address {
  /** What a viewer may see. */
  shown: string;
  /** What a probe asks for: http or https, with no user, password, query or key. */
  probed: string;
}

/**
 * Takes the credentials out of a server's URL, or gives null if it names no host to ask.
 * A `${VAR}` takes only its written default: the daemon's environment is not the session's.
 */
export function addressOf(text: string): Address | null {
  if (text.length > MAX_URL_CHARS) return null;
  const expanded = text.replace(/\$\{\w+:-([^}]*)\}/g, '$1');
  const url = URL.parse(expanded);
  const scheme = url && SCHEMES.get(url.protocol);
  if (!url || !scheme || /[${}]/.test(url.host)) return null;
  // An unescaped `/`, `?` or `#` in a password makes the user's name and its start read as the host.
  if (!url.username && /^[^/]*\/\/[^/?#]*(?::\d*[/?#]|#)[^/=]*@[^@/]*[.:]/.test(expanded)) return null;
  const segments = url.pathname.split('/');
  const shown = segments.map((segment) => (PLAIN_SEGMENT.test(segment) ? segment : '***'));
  const keyAt = segments.findIndex((segment) => GENERATED_SEGMENT.test(segment));
  return {
    shown: `${url.protocol}//${url.host}${shown.join('/')}`.slice(0, 200),
    probed: `${scheme}//${url.host}${(keyAt < 0 ? segments : segments.slice(0, keyAt)).join('/')}`,
  };
}
