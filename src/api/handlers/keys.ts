import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { decodeText } from '../../decoding.ts'
import { MeshError } from '../../errors.ts'
import { commitmentTo, signerFromSeed } from '../../log/crypto.ts'
import { toHex, type EntryId } from '../../log/ids.ts'
import { signingKeys } from '../../room/records.ts'
import { need } from '../../room/state.ts'
import { blamingPath, PRIVATE_FILE, syncFolder } from '../../store/files.ts'
import type { Call, Handlers } from '../call.ts'
import { write } from '../write.ts'

const LABEL = 'meshlog-next-key'
const MAX_KEY_FILE_BYTES = 4096

function keyFileText(file: string): string {
  try {
    const stat = statSync(file)
    // A device or a pipe has no size, and reading it may never end.
    const isKeySized = stat.size > 0 && stat.size <= MAX_KEY_FILE_BYTES
    return isKeySized || stat.isDirectory() ? decodeText(readFileSync(file)) : ''
  } catch (error) {
    throw blamingPath(file, error)
  }
}

function nextSeed({ peer, view, me }: Call, file?: string): Uint8Array {
  const { next } = need(view, signingKeys, me.signer)
  if (file === undefined) {
    const seed = peer.home.keyring.seed(next)
    if (seed) return seed
    throw new MeshError(
      'key_missing',
      `${me.name}'s next key has been moved off this machine`,
      'Rotate with: mesh key rotate --next <file>',
    )
  }
  const hex = new RegExp(`${LABEL}\\s+([0-9a-f]{64})`, 'i').exec(keyFileText(file))?.[1]
  const seed = hex && Buffer.from(hex, 'hex')
  if (seed && commitmentTo(signerFromSeed(seed).key) === next) return seed
  const fault = seed ? `is not ${me.name}'s next key in this room` : 'is not a key file'
  throw new MeshError(
    'wrong_key',
    `${file} ${fault}`,
    'Give the file that the latest `mesh key export-next` wrote for this participant and room.',
  )
}

export const keyHandlers: Handlers<'key.rotate' | 'key.export-next'> = {
  async 'key.rotate'(input, call) {
    const { keyring } = call.peer.home
    const receipt = await write(call, input, () => {
      // Both keys are on disk before the entry exists, and the old one is kept in case the entry turns out void.
      const key = keyring.add(nextSeed(call, input.next))
      return {
        kind: 'key.rotate',
        body: { key: key.key, next: commitmentTo(keyring.add().key) },
        author: { signer: call.me.signer, key },
      }
    })
    return { ...receipt, key: need(call.view, signingKeys, receipt.entry as EntryId).key }
  },

  'key.export-next'({ file }, call) {
    const seed = nextSeed(call)
    try {
      writeFileSync(file, `${LABEL} ${toHex(seed)}\n`, { flag: 'wx', mode: PRIVATE_FILE, flush: true })
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw blamingPath(file, error)
      throw new MeshError(
        'file_exists',
        `${file} exists, and may hold another key`,
        'Choose another file name.',
      )
    }
    syncFolder(dirname(file))
    call.peer.home.keyring.remove(commitmentTo(signerFromSeed(seed).key))
    return { file }
  },
}
