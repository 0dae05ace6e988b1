import { execFile } from 'node:child_process'
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import manifest from '../../package.json' with { type: 'json' }
import { built } from '../peer/stage.ts'

export const CHECKOUT = built('..')

/** The environment without what `npm run` added, through which the checkout's packages could be found. */
const outside = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_)|npm_config_local_prefix|NODE_PATH)/.test(name),
    ),
  ),
  PATH: (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
}

/** Someone else's project, far from the checkout. */
export class Project {
  readonly folder = mkdtempSync(join(tmpdir(), 'meshlog-user-'))
  readonly installed = join(this.folder, 'node_modules/meshlog')
  readonly env = {
    ...outside,
    PATH: [join(this.folder, 'node_modules/.bin'), outside.PATH].join(delimiter),
    MESH_HOME: join(this.folder, 'home'),
  }

  /** What the script printed. It fails with the first command that does. */
  async shell(script: string): Promise<string> {
    const options = { cwd: this.folder, env: this.env }
    const { stdout } = await promisify(execFile)('sh', ['-ec', script], options).catch(
      (error: Error & { stdout: string }) => Promise.reject(new Error(error.message + error.stdout)),
    )
    return stdout
  }

  /** Installs meshlog, with no other packages but the compiler and Node's types. */
  async install(source: string): Promise<void> {
    const { typescript, '@types/node': nodeTypes } = manifest.devDependencies
    const dependencies = { meshlog: source, typescript, '@types/node': nodeTypes }
    writeFileSync(join(this.folder, 'package.json'), JSON.stringify({ type: 'module', dependencies }))
    await this.shell('npm install --no-audit --prefer-offline')
    cpSync(join(CHECKOUT, 'examples'), join(this.folder, 'examples'), { recursive: true })
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true })
  }
}
