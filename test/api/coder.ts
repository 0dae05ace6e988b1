import { randomBytes } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import type { Input, MeshError } from '../../src/index.ts'
import { present } from '../../src/invariant.ts'
import { signerFromSeed } from '../../src/log/crypto.ts'
import { ALPHABET } from '../../src/net/code/code.ts'
import { Network } from '../../src/net/network.ts'
import { CodeBook } from '../../src/store/code-book.ts'
import { IN_HOME } from '../../src/store/paths.ts'
import { Peer, scratch } from '../peer/stage.ts'

/** Keeps the test's codes apart from those of the tests that run beside it. */
export function onAMachineOfItsOwn(): void {
  vi.stubEnv('TMPDIR', scratch())
  onTestFinished(() => void vi.unstubAllEnvs())
}

export async function newcomer(name: string): Promise<Peer> {
  const peer = new Peer(name)
  await peer.call('init', { name })
  return peer
}

export async function codeOf(inviter: Peer, input: Input<'invite'> = {}) {
  const invitation = await inviter.call('invite', { ...input, code: true })
  return { ...invitation, code: present(invitation.code, 'a code') }
}

/** The code with one character moved along the alphabet. */
export function mistyped(code: string, by = 1, at = 5): string {
  const other = ALPHABET.charAt((ALPHABET.indexOf(code.charAt(at)) + by) % ALPHABET.length)
  return code.slice(0, at) + other + code.slice(at + 1)
}

export const outcomeOf = (joiner: Peer, link: string, relay?: string) =>
  joiner.call('join', { link, relay }).then(
    ({ room }) => `joined ${room.name}`,
    ({ code, message }: MeshError) => `${code}: ${message}`,
  )

/** As the inviter's disk has them. */
export const guessesAt = ({ home }: Peer) => new CodeBook(home).made.map(({ guesses }) => guesses)

export async function restart(peer: Peer, between?: () => void): Promise<void> {
  await peer.stop()
  between?.()
  await peer.call('net.resume', {})
}

/** Makes it as if the inviter had drawn another code. */
export function recode(inviter: Peer, code: string, instead: string): Promise<void> {
  const path = join(inviter.home, IN_HOME.codes)
  return restart(inviter, () =>
    writeFileSync(path, readFileSync(path, 'utf8').replace(`"${code}"`, `"${instead}"`)),
  )
}

/** A key on the network, with no home behind it. */
export async function stranger() {
  const seed = randomBytes(32)
  const { key } = signerFromSeed(seed)
  const network = await Network.start({
    seed,
    key,
    listen: ['/ip4/127.0.0.1/tcp/0'],
    isDirect: true,
    onJoin: async () => ({ refused: 'invite_unknown' }),
    log: () => undefined,
  })
  onTestFinished(() => network.stop())
  return { key, network }
}
