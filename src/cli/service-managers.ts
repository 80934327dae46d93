import { isAbsolute, join } from 'node:path';
import { shellWord } from '../formats/shell.ts';

export interface Service {
  command: string[];
  env: [name: string, value: string][];
  home: string;
}

export interface Manager {
  path(home: string, env: NodeJS.ProcessEnv): string;
  text(service: Service): string;
  /** The commands that the user runs, by what they are for. */
  steps(path: string, home: string): Record<string, string>;
}

const NAME = 'mishkan-watchd';
const RESTART_SECONDS = 5;

/** systemd reads a quoted word with C's escapes, which include JSON's, and expands `%` in it. */
const unitWord = (word: string): string => JSON.stringify(word).replaceAll('%', '%%');

const systemd: Manager = {
  path: (home, { XDG_CONFIG_HOME = '' }) =>
    join(
      isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(home, '.config'),
      `systemd/user/${NAME}.service`,
    ),
  // In a command, `$` is doubled too. A wrong call, which exits 2, would only fail again.
  text: ({ command, env }) => `[Unit]
Description=mishkan-watch daemon

[Service]
ExecStart=${command.map(unitWord).join(' ').replaceAll('$', '$$$$')}
${env.map(([name, value]) => `Environment=${unitWord(`${name}=${value}`)}\n`).join('')}Restart=on-failure
RestartSec=${RESTART_SECONDS}
RestartPreventExitStatus=2

[Install]
WantedBy=default.target
`,
  steps: (path) => ({
    'To start it, now and at every login': `systemctl --user daemon-reload && systemctl --user enable --now ${NAME}`,
    'To read its messages': `journalctl --user -u ${NAME}`,
    'To remove it': `systemctl --user disable --now ${NAME} && rm ${shellWord(path)}`,
  }),
};

const xmlString = (text: string): string =>
  `<string>${text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')}</string>`;

const launchdLog = (home: string): string => join(home, `Library/Logs/${NAME}.log`);

/** Without a `ProcessType`, launchd throttles an agent's CPU and I/O. */
const launchd: Manager = {
  path: (home) => join(home, `Library/LaunchAgents/${NAME}.plist`),
  text: ({ command, env, home }) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${xmlString(NAME)}
  <key>ProgramArguments</key>
  <array>
${command.map((word) => `    ${xmlString(word)}\n`).join('')}  </array>
  <key>EnvironmentVariables</key>
  <dict>
${env.map(([name, value]) => `    <key>${name}</key>${xmlString(value)}\n`).join('')}  </dict>
  <key>ProcessType</key><string>Interactive</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>${RESTART_SECONDS}</integer>
  <key>StandardErrorPath</key>${xmlString(launchdLog(home))}
</dict>
</plist>
`,
  steps: (path, home) => ({
    'To start it, now and at every login': `launchctl bootstrap gui/$(id -u) ${shellWord(path)}`,
    'To read its messages': `tail -f ${shellWord(launchdLog(home))}`,
    'To remove it': `launchctl bootout gui/$(id -u)/${NAME}; rm ${shellWord(path)}`,
  }),
};

export const MANAGERS = { systemd, launchd };
