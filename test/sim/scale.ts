import { invariant } from '../../src/invariant.ts'
import { SECOND_MS } from '../../src/limits.ts'
import { neighboursOf } from '../../src/net/topology.ts'
import { peers } from '../../src/room/records.ts'
import { FAIR } from './network.ts'
import { Person, Story } from './story.ts'
import { Traffic } from './traffic.ts'

const TASKS = 10
const RACERS = 3

export interface Cost {
  readonly peers: number
  readonly messagesPerEntry: number
  readonly bytesPerEntry: number
  /** How often a peer received an entry that another wrote: on average, and at the most. */
  readonly meanReceipts: number
  readonly mostReceipts: number
  readonly slowestClaimMs: number
}

/** Races for tasks in a room linked as the daemon links it, 10 to 15 ms apart, and counts what that costs. */
export function runAtScale(size: number): Cost {
  const { room, people } = assemble(size)
  const { random } = room
  const traffic = new Traffic(room)
  room.network.weather = { ...FAIR, latencyMs: 10, jitterMs: 5 }

  let slowestClaimMs = 0
  for (let task = 0; task < TASKS; task++) {
    const ref = `task-${task}`
    random.pick(people).announce(ref)
    room.settle()
    const racers = random.shuffled(people).slice(0, RACERS)
    const claims = racers.map((racer) => ({ racer, claim: racer.claim(ref) }))
    const outcomes = () => claims.map(({ racer, claim }) => racer.outcomeOf(claim))
    const tookMs = room.until(() => outcomes().every((outcome) => outcome.startsWith('settled')))
    slowestClaimMs = Math.max(slowestClaimMs, tookMs)
    room.settle()
    invariant(outcomes().filter((outcome) => outcome === 'settled').length === 1, 'one racer wins')
  }

  const entries = TASKS * (1 + Math.min(RACERS, size))
  const receipts = [...traffic.receipts.values()]
  return {
    peers: size,
    messagesPerEntry: Math.round(traffic.messages / entries),
    bytesPerEntry: Math.round(traffic.bytes / entries),
    meanReceipts: Number((receipts.reduce((a, b) => a + b, 0) / receipts.length).toFixed(2)),
    mostReceipts: receipts.reduce((a, b) => Math.max(a, b), 0),
    slowestClaimMs,
  }
}

function assemble(size: number) {
  const room = new Story(size)
  const founder = new Person('peer0', room)
  const joiners = Array.from({ length: size - 1 }, (_, index) => new Person(`peer${index + 1}`, room))
  const people = [founder, ...joiners]
  room.found(founder)
  // They first catch up from the founder alone, so that the voters are known before the links are laid.
  room.network.topology = (a, b) =>
    a === founder || b === founder || room.peers.indexOf(a) + room.peers.indexOf(b) < 8
  const ready = () => founder.engine.replica.ledger.state.live(peers).filter(({ ready }) => ready).length
  for (const [index, joiner] of joiners.entries()) {
    room.invite(founder, joiner)
    if (index < 4) room.until(() => ready() === index + 2)
  }
  room.until(() => ready() === size)
  room.settle()

  const all = people.map(({ key }) => key.key)
  const { voters } = founder.engine.replica.room
  const neighbours = new Map(all.map((key) => [key, new Set(neighboursOf(key, all, voters))]))
  room.network.topology = (a, b) => neighbours.get(a.key.key)?.has(b.key.key) === true
  room.pass(5 * SECOND_MS)
  return { room, people }
}
