import type { Author } from '../../src/engine/replica.ts'
import { MAX_ENTRY_BYTES } from '../../src/limits.ts'
import { encodeCbor } from '../../src/log/cbor.ts'
import { scopeOf, sha256, signerFromSeed, type Signer } from '../../src/log/crypto.ts'
import { signEntry, type Draft } from '../../src/log/entry.ts'
import type { EntryId } from '../../src/log/ids.ts'
import { encodeBlock, signVote, type Vote } from '../../src/seal/certificate.ts'
import { digestOf, makeSeal } from '../../src/seal/seal.ts'
import type { Peer } from './peer.ts'
import type { Random } from './random.ts'

/** A member that turns on the others. It has its own keys, and nobody else's. */
export interface Forger {
  readonly peer: Peer
  readonly author: Author
  readonly random: Random
}

const OTHER_ROOM = sha256<EntryId>('another room')
const stranger = ({ random }: Forger) => signerFromSeed(random.bytes(32))

function post(forger: Forger, change: Partial<Draft>, key = forger.author.key, room?: EntryId): Uint8Array {
  const { peer, author } = forger
  const draft = { signer: author.signer, parents: peer.head.heads, timeMs: peer.wallMs, kind: 'request' }
  const scope = scopeOf('entry', room ?? peer.engine.replica.id)
  return signEntry({ ...draft, body: { text: 'forged' }, ...change }, key, scope).bytes
}

/** Entries that no peer may ever hold. */
export const badEntries: Record<string, (forger: Forger) => Uint8Array> = {
  "in the founder's name": (forger) =>
    post(forger, { signer: forger.peer.engine.replica.id }, stranger(forger)),
  'from another room': (forger) => post(forger, {}, forger.author.key, OTHER_ROOM),
  'by a key that nobody introduced': (forger) => post(forger, { signer: OTHER_ROOM }),
  'with a parent that does not exist': (forger) => post(forger, { parents: [OTHER_ROOM] }),
  'changed after signing': (forger) => {
    const bytes = post(forger, {})
    const at = forger.random.below(bytes.length)
    return bytes.map((byte, index) => (index === at ? byte ^ 1 : byte))
  },
  'cut short': (forger) => post(forger, {}).subarray(0, forger.random.below(100)),
  'of an unknown kind': (forger) => post(forger, { kind: 'constructor' }),
  'with a malformed body': (forger) => post(forger, { kind: 'claim', body: { task: 7 } }),
  'over the size limit': (forger) => post(forger, { body: { text: 'x'.repeat(MAX_ENTRY_BYTES) } }),
  'that founds the room again': (forger) => {
    const body = { room: 'room', name: 'eve', peer: forger.peer.key.key, ...forger.peer.newKeys() }
    return post(forger, { kind: 'room.create', signer: null, parents: [], body })
  },
  'that rotates to a key never committed to': (forger) => {
    const key = stranger(forger)
    return post(forger, { kind: 'key.rotate', body: forger.peer.newKeys(key) }, key)
  },
}

function nextSeal(
  { peer }: Forger,
  voters: readonly (readonly [number, Signer])[],
  recovery = false,
): Uint8Array {
  const { head, engine } = peer
  const seal = makeSeal({
    epoch: head.epoch + Number(recovery),
    number: head.number + 1,
    previous: head.hash,
    roster: engine.replica.room.roster,
    heads: [],
    digest: digestOf([]),
    timeMs: 0,
    recovery: recovery ? voters.map(([, { key }]) => key) : undefined,
  })
  const votes = voters.map(([place, key]): Vote => [place, signVote(key, engine.replica.voteScope, 0, seal)])
  return encodeBlock({ seal, ballot: 0, votes })
}

/** Certificates for the next seal that no peer may ever follow. */
export const badCertificates: Record<string, (forger: Forger) => Uint8Array> = {
  'without votes': (forger) => nextSeal(forger, []),
  'signed by strangers': (forger) =>
    nextSeal(
      forger,
      forger.peer.engine.replica.room.voters.map((_, place) => [place, stranger(forger)]),
    ),
  'for a recovery that nobody adopted': (forger) => nextSeal(forger, [[0, forger.peer.key]], true),
  'that is noise': ({ random }) => random.bytes(random.below(200)),
}

export const badFrames: Record<string, (forger: Forger) => Uint8Array> = {
  'that is noise': ({ random }) => random.bytes(random.below(200)),
  'that is no list': () => encodeCbor({ type: 'status' }),
  'of an unknown type': () => encodeCbor([{ type: 'obey', ballot: 1 }]),
  'with fields missing': () => encodeCbor([{ type: 'accept', ballot: 1 }]),
  'that asks for the far future': () =>
    encodeCbor([{ type: 'want', seal: 2 ** 50, cursor: 2 ** 50, have: [] }]),
}

export const pushOf = (entry: Uint8Array) => encodeCbor([{ type: 'entries', entries: [entry], pushed: 0 }])
export const announcementOf = (block: Uint8Array) => encodeCbor([{ type: 'sealed', block }])
export const pageOf = (block: Uint8Array) =>
  encodeCbor([{ type: 'page', blocks: [block], entries: [], seal: 0, cursor: 0, more: false }])
