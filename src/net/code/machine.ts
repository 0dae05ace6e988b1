import { lstatSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { publicKey, type PublicKey } from '../../log/ids.ts'
import { PRIVATE_FOLDER, readIfThere, replaceFile } from '../../store/files.ts'

// The rendezvous for the homes of one user on one machine: a folder with a note from each peer that has codes.

export const note = z.object({ pid: z.int(), addresses: z.array(z.string()), waitingAt: z.array(z.string()) })
type Note = z.infer<typeof note>

const folder = () => join(tmpdir(), `meshlog-codes-${process.getuid?.()}`)

/** Another user could have made a folder or a link of that name. */
function isOurs(): boolean {
  const stat = lstatSync(folder(), { throwIfNoEntry: false })
  return (
    stat?.isDirectory() === true && stat.uid === process.getuid?.() && (stat.mode & 0o777) === PRIVATE_FOLDER
  )
}

export function pinNote(key: PublicKey, addresses: string[], waitingAt: string[]): void {
  mkdirSync(folder(), { recursive: true, mode: PRIVATE_FOLDER })
  if (!isOurs()) throw new Error(`${folder()} is not a folder that only this user can open`)
  const text = JSON.stringify({ pid: process.pid, addresses, waitingAt } satisfies Note)
  if (readIfThere(join(folder(), key)) !== text) replaceFile(join(folder(), key), text)
}

export function dropNote(key: PublicKey): void {
  if (isOurs()) rmSync(join(folder(), key), { force: true })
}

export function findOnMachine(rendezvous: string): { key: PublicKey; addresses: string[] }[] {
  const keys = (isOurs() ? readdirSync(folder()) : []).filter((name) => z.validate(publicKey, name))
  return keys.flatMap((key) => {
    const live = liveNote(key)
    return live?.waitingAt.includes(rendezvous) ? [{ key, addresses: live.addresses }] : []
  })
}

/** A daemon that was killed leaves its note behind. */
function liveNote(key: PublicKey): Note | undefined {
  try {
    const read = note.parse(JSON.parse(readIfThere(join(folder(), key)) ?? ''))
    process.kill(read.pid, 0)
    return read
  } catch {
    dropNote(key)
    return undefined
  }
}
