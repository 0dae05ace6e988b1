import { execFileSync, type ChildProcessWithoutNullStreams } from 'node:child_process'
import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished, vi } from 'vitest'
import { SocketClient } from '../../src/api/client.ts'
import type { Client } from '../../src/index.ts'
import { kill, type Machine } from '../net/lab/machines.ts'
import { built, Daemon, scratch } from '../peer/stage.ts'

const WRONG_CLOCK = fileURLToPath(new URL('wrong-clock.mjs', import.meta.url))
const DISK_MIB = 512

/** A small disk of its own, so that it can be filled. */
function mountDisk(folder: string): string {
  const disk = join(folder, 'disk')
  mkdirSync(disk)
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${DISK_MIB}m`, 'meshlog', disk])
  onTestFinished(() => void execFileSync('umount', ['--lazy', disk]))
  return disk
}

/** A daemon with its own network namespace, disk and clock. One that was killed starts again at the next call. */
export class Victim extends Daemon {
  /** What it printed each time that it ended without being told to. */
  readonly crashes: string[] = []
  /** While set, nobody starts it. */
  isDead = false
  private child?: ChildProcessWithoutNullStreams

  constructor(
    name: string,
    readonly machine: Machine,
    readonly address: string,
    readonly folder = scratch(),
    private readonly disk = mountDisk(folder),
  ) {
    super(name, join(disk, 'home'))
    this.setClock(0)
  }

  signal(signal: NodeJS.Signals): void {
    this.child?.kill(signal)
  }

  override async kill(): Promise<void> {
    this.isDead = true
    await this.client
    if (this.child) await kill(this.child, 'SIGKILL')
    this.client = undefined
  }

  setClock(offMs: number): void {
    writeFileSync(join(this.folder, 'clock.new'), String(offMs))
    renameSync(join(this.folder, 'clock.new'), join(this.folder, 'clock'))
    this.signal('SIGUSR2')
  }

  fillDisk(): void {
    for (let bytes = 2 ** 26; bytes >= 1; bytes /= 2) {
      try {
        for (;;) appendFileSync(join(this.disk, 'filler'), Buffer.alloc(bytes))
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error
      }
    }
  }

  freeDisk(): void {
    rmSync(join(this.disk, 'filler'))
  }

  /** Memory of its own, without the files that Level maps. */
  usage(): { memoryMiB: number; handles: number } {
    const process = `/proc/${this.child?.pid}`
    const memoryKiB = Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`${process}/status`, 'utf8'))?.[1])
    return { memoryMiB: Math.round(memoryKiB / 1024), handles: readdirSync(`${process}/fd`).length }
  }

  protected override open(): Promise<Client> {
    const child = this.machine.launch([
      '--import',
      WRONG_CLOCK,
      built('meshl.js'),
      'run',
      '--home',
      this.home,
    ])
    this.child = child
    let said = ''
    child.stdout.resume()
    child.stderr.on('data', (chunk: Buffer) => (said += chunk.toString()))
    child.on('close', (code) => code && this.crashes.push(said))
    return vi.waitUntil(() => SocketClient.connect(this.home), { timeout: 60_000, interval: 20 })
  }
}
