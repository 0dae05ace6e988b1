import { BEFORE_FOUNDING, foldSeal, foundingSeal } from '../../src/engine/settled.ts'
import { foundingEntry } from '../../src/engine/setup.ts'
import { Secret } from '../../src/files/secret.ts'
import { commitmentTo, scopeOf, sha256 } from '../../src/log/crypto.ts'
import { signEntry } from '../../src/log/entry.ts'
import { toHex } from '../../src/log/ids.ts'
import { encodeLink } from '../../src/net/invite-link.ts'
import { Overlay } from '../../src/room/state.ts'
import { encodeBlock, signVote } from '../../src/seal/certificate.ts'
import { digestOf, makeSeal } from '../../src/seal/seal.ts'
import { keyFor } from '../fixtures/keys.ts'
import { stateHash } from '../room/state-hash.ts'

const START_MS = 1_800_000_000_000
const BALLOT = 8

/** What the code makes of the inputs that docs/format.md gives. */
export function vectors(): Record<string, string> {
  const [ann, peer] = [keyFor('ann'), keyFor('peer')]
  const next = commitmentTo(keyFor('next').key)
  const first = foundingEntry({ room: 'team', name: 'ann', peer: peer.key, next }, ann, START_MS)
  const room = first.id
  const draft = {
    signer: room,
    parents: [room],
    timeMs: START_MS + 1000,
    kind: 'request',
    body: { text: 'hello' },
  }
  const entry = signEntry(draft, ann, scopeOf('entry', room))
  const zero = foundingSeal(first)
  const heads = [entry.id]
  const seal = makeSeal({
    epoch: 0,
    number: 1,
    previous: zero.hash,
    roster: 0,
    heads,
    digest: digestOf(heads),
    timeMs: START_MS + 2000,
  })
  const vote = signVote(peer, scopeOf('vote', room), BALLOT, seal)
  const state = new Overlay()
  const { head } = foldSeal(state, foldSeal(state, BEFORE_FOUNDING, zero, [first]).head, seal, [entry])
  const secret = new Secret({ folder: 'private', needs: 'see' }, Buffer.alloc(32, 1))
  return {
    'seed of ann': sha256('ann'),
    'key of ann': ann.key,
    'key of peer': peer.key,
    'commitment to next': next,
    'first entry': toHex(first.bytes),
    'room id': room,
    entry: toHex(entry.bytes),
    'entry id': entry.id,
    'seal 0': toHex(zero.bytes),
    'seal 1': toHex(seal.bytes),
    'hash of seal 1': seal.hash,
    vote: toHex(vote),
    block: toHex(encodeBlock({ seal, ballot: BALLOT, votes: [[0, vote]] }, [entry.bytes])),
    'settled hash': head.outcomes,
    'state hash': stateHash(state),
    link: encodeLink({
      room,
      inviter: peer.key,
      secret: new Uint8Array(16),
      addresses: ['/ip4/127.0.0.1/tcp/4789'],
      relays: [],
    }),
    'id of the folder key': secret.id,
    'tokens of a/b': secret.tokensFor('a/b'),
    'hello, encrypted': toHex(secret.encrypt(Buffer.from('hello'))),
  }
}
