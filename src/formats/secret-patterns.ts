// Where secrets are. Every repetition that can fail is bounded, so that a search takes linear time.

const r = String.raw;
const WORDS = r`passw(?:or)?d|passphrase|secret|token(?!s|iz)|(?:api|access|private|signing|encryption|master|account|license)[_-]?key|credentials?|[_-](?:key|pass|pwd|auth|pat|dsn)\b|\bauth\b`;
/** The end of a name, from the word that marks it as a secret's. */
const NAME = r`(?:${WORDS})[\w.-]{0,40}`;
const WHOLE_NAME = r`[\w.-]{0,40}${NAME}`;
/** These are also ordinary words, and count only before a string. */
const LOOSE_NAME = r`(?:${NAME}|(?:\b|db|user|admin|smtp)(?:pass|pwd)\b)`;
const QUOTE = r`\\?["']`;
const SPACE = r`[ \t]{0,40}`;
/** Between two words of one command. */
const GAP = r`(?:[ \t]|\\\n){1,80}`;
const ARGUMENTS = r`(?:[^|;&\n⏎]|\\\n){0,200}?`;
/** What may stand between a name and its string: `: string`, `: &'static str`, ` string`, `[]`, ` As String`. */
const TYPE = r`(?:\??: ?[\w&][\w.&'<>[\]? ]{0,40}?(?:\| ?\w{1,12})?|(?: As)? string|\[\w{0,20}\])`;
/** A string's prefix, or a call that only wraps it. Then its quote. */
const STRING = r`(?:(?:String::from|String|Some|Secret\w{0,6}|\[\]byte|Buffer\.from)\()?(?:[bruL@]|br|r#)?(?=\\?["'\x60])`;
/** The start of the next line, with a diff's sign or a line number. */
const NEXT_LINE = r`[ \t]{0,4}\r?\n[ \t\d+-]{1,80}`;

const anyCase = (source: string): RegExp => new RegExp(source, 'gi');
const exact = (source: string): RegExp => new RegExp(source, 'g');

/** A lead's match ends where a secret's value begins: a word, or a string. These go by the secret's name. */
const NAMED_LEADS: RegExp[] = [
  anyCase(r`${NAME}(?:${QUOTE}\]?)?${SPACE}(?::=|\?=|[!=]==?|=(?!>)|:(?!:))(?:${GAP})?`),
  anyCase(r`${LOOSE_NAME}(?:${QUOTE}\]?|${TYPE})?${SPACE}(?::?=|:|(?<=[ "'])=>| <- )${SPACE}${STRING}`),
  anyCase(r`(?<![\w.-])-(?!-no-)${WHOLE_NAME}${GAP}(?![-\s])`),
  // define('DB_PASSWORD', …), setPassword(…), env.TOKEN ?? …
  anyCase(r`\w\( ?${QUOTE}${WHOLE_NAME}${QUOTE},${SPACE}${STRING}`),
  anyCase(r`(?:\b(?:set|with)\w{0,20}?|\.)(?:password|secret|token|api_?key)\(${STRING}`),
  anyCase(r`\benv\.${WHOLE_NAME} (?:\|\||\?\?) ${STRING}`),
  // A name and its value as two fields: XML attributes, Kubernetes, Terraform.
  anyCase(
    r`\b(?:name|key)(?:${QUOTE})?[=:] ?(?:${QUOTE})?${WHOLE_NAME}(?:${QUOTE})?,?(?: ?|${NEXT_LINE})(?:${QUOTE})?value(?:${QUOTE})?[=:] ?`,
  ),
  anyCase(r`\bvariable "${WHOLE_NAME}" \{[^{}]{0,300}?\bdefault${SPACE}= (?=")`),
  anyCase(r`(?:#define|(?<=^|[\n+"'])ENV) ${WHOLE_NAME}[ \t]{1,40}`),
];

const PLACED_LEADS: RegExp[] = [
  anyCase(r`\b(?:identified (?:with \w{1,40} )?by|(?<=\s)password) (?=')`),
  anyCase(
    r`\b(?:aws_secret_access_key|aws_session_token|_authToken|requirepass|masterauth|login [\w@.-]{1,100}\s{1,20}password)${GAP}`,
  ),
  anyCase(
    r`authorization(?:${QUOTE}\]?)?${SPACE}(?:=>|[:=])${SPACE}(?:(?:${QUOTE})?(?:bearer|basic|token|bot|digest|negotiate|[\w-]{2,20}(?= [\w+/=]{16})) )?(?![A-Za-z]{1,9}…)`,
  ),
  anyCase(r`\bbearer +(?=[\w.~+/=-]{8})`),
  anyCase(r`cookie(?:${QUOTE})?${SPACE}[:=]${SPACE}(?=${QUOTE}[^\s=]{8}|[\w%.-]{16})`),
  anyCase(r`[?&](?:key|sig|signature|code|jwt|pass|pwd|x-amz-signature)=|;pwd=`),
  exact(r`\bPASS=|\s-pass(?:in|out)?${GAP}pass:`),
  exact(r`\bredis-cli\b${ARGUMENTS}\s-a${GAP}|\bsecret set\b${ARGUMENTS}\s(?:-b|--body)(?:=|${GAP})`),
  exact(r`\b(?:mysql\w{0,20}|mariadb)\b${ARGUMENTS}\s-p|\b(?:sshpass|login)\b${ARGUMENTS}\s-p(?:${GAP})?`),
  exact(r`(?:^|\s)(?:-u|--user)[ =]?["']?[\w.@%+$-]{1,100}:`),
  /hooks\.slack\.com\/\w{1,20}\/|discord(?:app)?\.com\/api\/webhooks\/|api\.telegram\.org\/bot/g,
];

/** To a shell these would be a redirection, or a command on the next line. */
const CODE_LEADS: RegExp[] = [
  anyCase(r`${NAME}=>${SPACE}${STRING}`),
  anyCase(r`${NAME}(?:${QUOTE}|${TYPE})? ?[=:]${NEXT_LINE}${STRING}(?!"[\w.-]{1,80}":)`),
  anyCase(r`${NAME}: [|>][+-]?${NEXT_LINE}`),
];

const NAME_HINT = /pass|secret|token|key|credential|auth|pwd|[_-](?:pat|dsn)/i;

/** Compiling the named leads takes milliseconds, which a hook would pay for every command with a URL. */
export const leadsFor = (text: string, isCommand: boolean): RegExp[] =>
  NAME_HINT.test(text) ? [...NAMED_LEADS, ...PLACED_LEADS, ...(isCommand ? [] : CODE_LEADS)] : PLACED_LEADS;

/** A lead as the first group, and then a value whose end is marked by what follows it. */
export const DELIMITED: RegExp[] = [
  /(:\/\/)[^\s/"']{1,2000}(?=@)/g,
  /(:\/\/)[^\s/"':@]{1,100}:(?!\d+\/)[^\s"'@]{1,200}(?=@)/g,
  /((?:^|\s)(?:-u|--user)[ =]?(["'])[\w.@%+$-]{1,100}:)[^\n"']{1,200}(?=\2)/g,
  anyCase(
    r`(<((?:\w{1,20}:)?${WHOLE_NAME})(?: [^<>\n]{0,100})?>(?:<!\[CDATA\[)?)[^<\n]{1,2000}?(?=(?:\]\]>)?</\2>)`,
  ),
];

/** A header's `a=1; b=2`, of which only the values are masked. */
export const COOKIES = anyCase(
  r`(?<=cookie(?:${QUOTE})?[:= ] ?(?:${QUOTE})?)[\w.-]{1,100}=[^\s;"']*(?:; ?[\w.-]{1,100}=[^\s;"']*)*`,
);

/** Tokens that are known by their prefix. */
export const PREFIXED =
  /\b(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{8,}|gh[pousr]_\w{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}|xox[abeprs]-[\w-]{8,}|A[KS]IA[A-Z\d]{16}|AIza[\w-]{30,}|(?:npm|hf)_[A-Za-z\d]{30,}|(?<!-)eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*)/g;

/** Most text holds none of these, and is spared the patterns. */
export const HINT =
  /pass|secret|token|key|credential|auth|cookie|bearer|pwd|identified|[_-](?:pat|dsn)|:\/\/|(?:^|\s)-[up]|--user|[?&]\w|sk-|k_|gh._|xox|A[KS]IA|AIza|npm_|hf_|eyJ|glpat|redis-cli|slack|discord|telegram/i;
