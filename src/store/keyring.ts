import { randomBytes } from 'node:crypto'
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { MeshError } from '../errors.ts'
import { commitmentTo, signerFromSeed, type Signer } from '../log/crypto.ts'
import { toHex, type Hash, type PublicKey } from '../log/ids.ts'
import { PRIVATE_FOLDER, readIfThere, replaceFile, syncFolder } from './files.ts'

const SEED_BYTES = 32

export const newSeed = () => randomBytes(SEED_BYTES)

export const writeSeed = (path: string, seed: Uint8Array) => replaceFile(path, `${toHex(seed)}\n`)

export function readSeed(path: string): Uint8Array | undefined {
  const text = readIfThere(path)
  if (text === undefined) return undefined
  const seed = Buffer.from(text.trim(), 'hex')
  if (seed.length === SEED_BYTES) return seed
  throw new MeshError('disk', `${path} is damaged`, 'Put it back from a backup.')
}

/**
 * Participants' secret keys, a file each, named by the commitment to the key. The log says which key is current
 * and which is next, so a rotation changes nothing here but to add one, and a crash in the middle loses none.
 */
export class Keyring {
  private readonly signers = new Map<Hash, Signer>()

  constructor(private readonly folder: string) {
    mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER })
  }

  /** Returns once the key is on disk, so a commitment to it may leave the machine. */
  add(seed: Uint8Array = newSeed()): Signer {
    const signer = signerFromSeed(seed)
    writeSeed(join(this.folder, commitmentTo(signer.key)), seed)
    return signer
  }

  /** A new key, and the commitment to a new next one. */
  addPair(): { signer: Signer; next: Hash } {
    return { signer: this.add(), next: commitmentTo(this.add().key) }
  }

  /** The same, as an entry introduces them. */
  addKeys(): { key: PublicKey; next: Hash } {
    const { signer, next } = this.addPair()
    return { key: signer.key, next }
  }

  seed(commitment: Hash): Uint8Array | undefined {
    return readSeed(join(this.folder, commitment))
  }

  signer(commitment: Hash): Signer | undefined {
    const seed = this.signers.has(commitment) ? undefined : this.seed(commitment)
    if (seed) this.signers.set(commitment, signerFromSeed(seed))
    return this.signers.get(commitment)
  }

  remove(commitment: Hash): void {
    this.signers.delete(commitment)
    rmSync(join(this.folder, commitment))
    syncFolder(this.folder)
  }
}
