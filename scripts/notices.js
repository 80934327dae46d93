import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const RULE = '-'.repeat(78);

/** The packages that ship no licence file: whose they are, or which package of the same project has the text. */
const WITHOUT_FILE = {
  '@xterm/headless': { sameAs: 'node_modules/@xterm/addon-unicode11' },
  imurmurhash: { mitHolder: '2013 Gary Court, Jens Taylor' },
  'yoga-layout': { mitHolder: 'Meta Platforms, Inc. and affiliates.' },
};

const read = (...path) => readFileSync(join(...path), 'utf8').trim();

function licenceOf(root, folder, name) {
  const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
  if (file) return read(root, folder, file);
  const { sameAs, mitHolder } = WITHOUT_FILE[name] ?? {};
  if (sameAs) return licenceOf(root, sameAs);
  if (mitHolder) return read(root, 'LICENSE').replace(/^Copyright .*/m, `Copyright (c) ${mitHolder}`);
  throw new Error(`${name} is bundled but has no licence file: add it to WITHOUT_FILE in scripts/notices.js`);
}

/** The licence of every package of which the bundles hold code, and of those in `dataFolders`, whose data they hold. */
export function noticesFor(root, metafiles, dataFolders) {
  const folders = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .filter(([path]) => !path.startsWith('later:'))
    .flatMap(([path]) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const notices = [...new Set([...folders, ...dataFolders])].map((folder) => {
    const { name, version } = JSON.parse(read(root, folder, 'package.json'));
    return `${RULE}\n${name} ${version}\n\n${licenceOf(root, folder, name)}\n`;
  });
  return [
    'The programs in this folder hold code or data from these packages.\n',
    ...new Set(notices.sort()),
  ].join('\n');
}
