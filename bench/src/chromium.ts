import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium, type Browser } from 'playwright-core'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']

/** It leads to loopback, but a browser does not know that: a page under it is no secure context, as on a network. */
export const ELSEWHERE = 'elsewhere.test'

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
  `--host-resolver-rules=MAP ${ELSEWHERE} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
]

/** The Chromium that CHROMIUM names, or the one on the PATH. It can reach nothing but loopback. */
export function launchChromium(): Promise<Browser> {
  const folders = (process.env.PATH ?? '').split(delimiter)
  const executablePath =
    process.env.CHROMIUM ??
    NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync)
  if (!executablePath)
    throw new Error('No Chromium is on the PATH. Install it, or set CHROMIUM to its program.')
  return chromium.launch({ executablePath, args: QUIET })
}
