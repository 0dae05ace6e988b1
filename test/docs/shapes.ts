import * as z from 'zod/mini'
import { stored as pageLinks } from '../../peer/web/door.ts'
import { card } from '../../src/api/mail/cards.ts'
import { signed } from '../../src/api/mail/roll.ts'
import { charter, note } from '../../src/api/mail/room-key.ts'
import { message as liveMessage } from '../../src/api/share/live-files.ts'
import { listing } from '../../src/files/evidence.ts'
import { message as chunkMessage } from '../../src/files/exchange.ts'
import { payload, timeMs } from '../../src/log/entry.ts'
import { count, entryId, hash, publicKey } from '../../src/log/ids.ts'
import { challenge, confirmation, guess, knock, opening, reward } from '../../src/net/code/exchange.ts'
import { note as machineNote } from '../../src/net/code/machine.ts'
import { busy, found, held, rendezvousRequest } from '../../src/net/code/rendezvous.ts'
import { rendezvous } from '../../src/net/code/code.ts'
import { addressList, fields as link } from '../../src/net/invite-link.ts'
import { joinAnswer, joinRequest } from '../../src/net/join.ts'
import { fromRelay, numberedRequest } from '../../src/net/mailbox-protocol.ts'
import { addresses, hello } from '../../src/net/mesh.ts'
import { place as punchPlace } from '../../src/net/punch.ts'
import { entered, entering } from '../../src/net/relay-protocol.ts'
import { content, place, subject } from '../../src/room/file-records.ts'
import { leaseMs } from '../../src/room/leases.ts'
import { founding } from '../../src/room/members.ts'
import { name, ref } from '../../src/room/names.ts'
import { FOUNDING, performatives } from '../../src/room/performatives.ts'
import { contract } from '../../src/room/plan-records.ts'
import { audience } from '../../src/room/roles.ts'
import { block } from '../../src/seal/certificate.ts'
import { votingMessages } from '../../src/seal/paxos.ts'
import { fields as seal } from '../../src/seal/seal.ts'
import { pages as codes } from '../../src/store/code-book.ts'
import { settings } from '../../src/store/home.ts'
import { syncMessages } from '../../src/sync/messages.ts'

type Shapes = Record<string, z.core.$ZodType>

const mailRequest = numberedRequest.def.items[1]
const common = {
  count,
  time: timeMs,
  lease: leaseMs,
  name,
  ref,
  path: place.path,
  audience,
  subject,
  content,
  contract,
}

/** The first three are defined in words. */
export const NAMED: Shapes = {
  id: entryId,
  hash,
  key: publicKey,
  ...common,
  addressList,
  rendezvous,
  mailRequest,
}

/** By the word after the fence of their block in docs/format.md. */
export const BLOCKS: Record<string, Shapes> = {
  common,
  log: { payload, seal, block },
  bodies: {
    [FOUNDING]: founding,
    ...Object.fromEntries(Object.entries(performatives).map(([kind, { body }]) => [kind, body])),
  },
  sync: { hello, sync: z.union(syncMessages), voting: z.union(votingMessages), addresses, addressList },
  files: { chunkMessage, liveMessage, listing },
  join: { link, joinRequest, joinAnswer },
  codes: {
    rendezvous,
    knock,
    opening,
    guess,
    challenge,
    confirmation,
    reward,
    rendezvousRequest,
    rendezvousAnswer: z.union([busy, held, found]),
    machineNote,
  },
  relay: { entering, entered, punchPlace },
  mail: { numberedRequest, mailRequest, fromRelay, card, signed, charter, note },
  home: { 'home.json': settings, 'codes.json': codes, 'page.json, guests.json': pageLinks },
}
