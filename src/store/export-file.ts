import { randomUUID } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { open, rename, rm } from 'node:fs/promises'
import { dirname } from 'node:path'
import { Damage } from '../damage.ts'
import { Auditor } from '../engine/audit.ts'
import { MeshError } from '../errors.ts'
import { MAX_ENTRY_BYTES } from '../limits.ts'
import { linesOf } from '../lines.ts'
import { sha256 } from '../log/crypto.ts'
import { loadSodium } from '../plan/group.ts'
import { foundsPlan } from '../room/performatives.ts'
import { decodeBlock, encodeBlock, type Block } from '../seal/certificate.ts'
import { blamingPath, PRIVATE_FILE, syncFolder } from './files.ts'

const HEADER = 'meshlog export 1'
/** A line's tag and id fit in this. */
const NAMING_LENGTH = 72
const MAX_LINE_LENGTH = 2 * MAX_ENTRY_BYTES

/** An export is a list of these: a seal's entries, then that seal; and after the last seal, the provisional entries. */
export type Piece = { readonly entry: Uint8Array } | { readonly certificate: Block }

function lineOf(piece: Piece): string {
  const [tag, bytes] = 'entry' in piece ? ['entry', piece.entry] : ['seal', encodeBlock(piece.certificate)]
  return `${tag} ${sha256(bytes)} ${Buffer.from(bytes).toString('base64')}\n`
}

/** Replaces an earlier export, but no other file. */
export async function writeExport(path: string, batches: Iterable<Piece[]>): Promise<void> {
  try {
    await checkReplaceable(path)
    await writeWhole(path, batches)
  } catch (error) {
    throw blamingPath(path, error)
  }
}

async function checkReplaceable(path: string): Promise<void> {
  const start = await open(path).then(
    (file) => file.read({ length: HEADER.length }).finally(() => file.close()),
    () => undefined,
  )
  if (start && start.bytesRead > 0 && start.buffer.toString('utf8', 0, start.bytesRead) !== HEADER) {
    throw new MeshError('file_exists', `${path} exists and is not an export`, 'Choose another file name.')
  }
}

async function writeWhole(path: string, batches: Iterable<Piece[]>): Promise<void> {
  const draft = `${path}.${randomUUID()}.new`
  const file = await open(draft, 'wx', PRIVATE_FILE)
  try {
    let pieces = 0
    let text = `${HEADER}\n`
    for (const batch of batches) {
      pieces += batch.length
      text += batch.map(lineOf).join('')
      if (text.length > MAX_LINE_LENGTH) await file.writeFile(text).then(() => (text = ''))
    }
    await file.writeFile(`${text}end ${pieces}\n`)
    await file.sync()
    await rename(draft, path)
    syncFolder(dirname(path))
  } finally {
    await file.close()
    await rm(draft, { force: true })
  }
}

function pieceOn(line: string): Piece {
  const [tag, id, encoded = '', ...rest] = line.split(' ')
  const bytes = Buffer.from(encoded, 'base64')
  // Base64 decoders skip what they cannot read, so only writing it again shows every changed byte.
  const isIntact = rest.length === 0 && sha256(bytes) === id && bytes.toString('base64') === encoded
  const certificate = isIntact && tag === 'seal' ? decodeBlock(bytes) : undefined
  if (certificate) return { certificate }
  if (isIntact && tag === 'entry') return { entry: bytes }
  // Whichever of the id and the bytes was changed, the other still names the entry.
  const named = /[0-9a-f]{64}/.exec(line.slice(0, NAMING_LENGTH))?.[0]
  const content = sha256(Buffer.from(line.slice(line.lastIndexOf(' ') + 1), 'base64'))
  throw new Damage(
    `${line.startsWith('seal') ? 'seal' : 'entry'} ${named ?? content} was changed${named && named !== content ? ` (its bytes hash to ${content})` : ''}`,
  )
}

/** Reads an export, and hands each piece on. A `Damage` thrown there is reported with its line. */
export async function readExport(path: string, take: (piece: Piece) => Promise<void> | void): Promise<void> {
  let number = 0
  let pieces = -1
  let isEnded = false
  let stub = ''
  try {
    for await (const lines of linesOf(createReadStream(path), MAX_LINE_LENGTH)) {
      for (const typed of lines) {
        number++
        const line: string | undefined =
          typed === undefined ? undefined : stub + typed.toString().replace(/ {0,80}\r?$/, '')
        if (line === '') continue
        if (pieces < 0 && line !== HEADER)
          throw new Damage(
            /^meshlog export \d+$/.test(line ?? '')
              ? 'this export is from another version of meshlog'
              : 'this is not a meshlog export',
          )
        if (line === undefined || isEnded) throw new Damage('this line does not belong in an export')
        isEnded = /^end\b/.test(line)
        if (isEnded && line !== `end ${pieces}`)
          throw new Damage(`the export should end with "end ${pieces}", so lines are missing or changed`)
        // A line that was broken within its id is named by its other half.
        stub = pieces >= 0 && !isEnded && line.length < NAMING_LENGTH ? `${line}\n` : ''
        if (!isEnded && !stub && pieces++ >= 0) await take(pieceOn(line))
      }
    }
    if (!isEnded || pieces < 2) throw new Damage('the export is cut short')
  } catch (error) {
    if (!(error instanceof Damage)) throw blamingPath(path, error)
    throw new MeshError(
      'damaged',
      `${path}, line ${number}: ${error.message}`,
      'Get a fresh copy, made with: mesh export <file>',
    )
  }
}

export async function auditExport(path: string): Promise<Auditor> {
  const auditor = new Auditor()
  await readExport(path, (piece) => {
    if ('certificate' in piece) return auditor.takeSeal(piece.certificate)
    const isFirst = !auditor.founding
    auditor.takeEntry(piece.entry)
    return isFirst && auditor.founding && foundsPlan(auditor.founding)
      ? loadSodium().then(() => undefined)
      : undefined
  })
  return auditor
}
