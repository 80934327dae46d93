const SECRET_FILE = new RegExp(
  [
    /\.env(?:rc|[._-].*)?|[^/]*\.env|\.dev\.vars/,
    /[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|s3cfg|boto|my\.cnf)/,
    /id_(?:rsa|dsa|ecdsa|ed25519)[^./]*|kubeconfig|auth\.json/,
    /[^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(?:\.backup)?|secrets?|token)/,
    /(?:[^/]*[._-])?(?:secrets?|credentials?|passwords?|token|(?:api|private)[_-]?keys?|service[_-]?account)(?:\.(?:json|ya?ml|toml|ini|txt|csv|xml|properties|conf))?/,
    /\.(?:ssh|aws|gnupg|kube|secrets)\/.*|\.docker\/config\.json/,
  ]
    .map(({ source }) => `(?:^|/)(?:${source})$`)
    .join('|'),
  'is',
);
const TEMPLATE = /\.(?:example|sample|template|dist)$/i;

/** Whether a file is, by its name, one that holds credentials. Any line of it may be one, which no mask could tell. */
export const isSecretFile = (path: string): boolean => SECRET_FILE.test(path) && !TEMPLATE.test(path);
