import { mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import type { Failure } from '../errors.ts'
import { IN_HOME } from '../store/paths.ts'

/** What a socket's address holds on macOS, which has the least. */
const MAX_SOCKET_PATH_BYTES = 103

/** The local API is one JSON object a line, each way. */
export type Request = { id: number; op: string; input?: unknown } | { id: number; cancel: true }
export type Reply = { id: number } & ({ result: unknown } | { items: unknown[] } | { error: Failure })

export interface DaemonStatus {
  pid: number
  home: string
  version: string
  started: string
}

/** Binds or connects to the home's socket. A path too long for a socket goes through a link that lasts just as long. */
export async function atSocket<T>(home: string, use: (path: string) => Promise<T>): Promise<T> {
  const path = join(home, IN_HOME.socket)
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return use(path)
  const folder = mkdtempSync('/tmp/meshlog-')
  try {
    symlinkSync(home, join(folder, 'home'))
    return await use(join(folder, 'home', IN_HOME.socket))
  } finally {
    rmSync(folder, { recursive: true })
  }
}
