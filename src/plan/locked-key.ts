import { MeshError } from '../errors.ts'

/** A person's public key, and their seed in a secretbox under a passphrase, all in hex. */
export interface LockedKey {
  readonly person: string
  readonly salt: string
  readonly nonce: string
  readonly box: string
}

const LOCKED_KEY = /^meshlog-person-1:([0-9a-f]{64}):([0-9a-f]{32}):([0-9a-f]{48}):([0-9a-f]{96})$/

export const lockedKeyText = ({ person, salt, nonce, box }: LockedKey) =>
  ['meshlog-person-1', person, salt, nonce, box].join(':')

export function readLockedKey(text: string): LockedKey {
  const [, person, salt, nonce, box] = LOCKED_KEY.exec(text.trim()) ?? []
  if (person && salt && nonce && box) return { person, salt, nonce, box }
  throw new MeshError(
    'wrong_key',
    'the person key is damaged, or is not a person key',
    'Put person.key in the home folder back from a backup, or make a new one with: mesh person init --replace',
  )
}

export const personExists = () =>
  new MeshError(
    'person_exists',
    'this home has a person key already',
    'If you have forgotten its passphrase, or did not make it yourself: mesh person init --replace',
  )
