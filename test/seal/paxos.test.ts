import { expect, test } from 'vitest'
import { present } from '../../src/invariant.ts'
import { isCertifiedBy, type Certificate } from '../../src/seal/certificate.ts'
import { Paxos, type Pledge, type VotingMessage } from '../../src/seal/paxos.ts'
import { FIRST, scope, sealAt, signerAt, votersOf } from './electorate.ts'

/** A voter whose messages wait until the test delivers them. */
class Voter {
  paxos: Paxos
  certificate?: Certificate
  private pledge: Pledge = { promised: 0 }
  private outbox: [to: string, message: VotingMessage][] = []

  constructor(
    private readonly place: number,
    private readonly count: number,
  ) {
    this.paxos = this.restart()
  }

  restart(): Paxos {
    const slot = { ...FIRST, voters: votersOf(this.count) }
    return (this.paxos = new Paxos(signerAt(this.place), scope, slot, this.pledge))
  }

  /** Delivers the latest message for each of `others`, and brings their answers back. Returns those. */
  asks(...others: Voter[]): (string | undefined)[] {
    this.flush()
    return others.map((other) => {
      this.tell(other)
      return other.tell(this)
    })
  }

  /** Wins a ballot with the promises of `others`. */
  leads(...others: Voter[]): void {
    this.paxos.stand()
    this.flush()
    for (const other of others) this.tell(other)
    for (const other of others) other.tell(this)
  }

  flush(): void {
    const { pledge, send, certificate } = this.paxos.takeEffects()
    this.pledge = pledge ?? this.pledge
    this.certificate = certificate ?? this.certificate
    this.outbox.push(...send)
  }

  private tell(other: Voter): string | undefined {
    const { key } = signerAt(other.place)
    const message = this.outbox.findLast(([to]) => to === key)?.[1]
    this.outbox = this.outbox.filter(([to]) => to !== key)
    if (message) other.paxos.receive(signerAt(this.place).key, message)
    other.flush()
    return message?.type
  }
}

function voters(count: number) {
  const at = (place: number) => new Voter(place, count)
  return [at(0), at(1), at(2), at(3), at(4)] as const
}

const [x, y] = [sealAt(1), sealAt(2)]

test('a lone voter decides by itself', () => {
  const [a] = voters(1)
  a.leads()
  a.paxos.propose(x)
  a.flush()
  expect(a.certificate?.seal).toBe(x)
})

test('it takes a majority to lead, and a majority to decide', () => {
  const [a, b, c] = voters(5)
  a.leads(b)
  expect(a.paxos.standing).toBe('candidate')
  a.asks(c)
  a.paxos.propose(x)
  a.asks(b)
  expect([a.certificate, b.certificate]).toEqual([undefined, undefined])
  a.asks(c)
  expect(isCertifiedBy(votersOf(5), scope, present(a.certificate, 'certificate'))).toBe(true)
})

test('a new leader proposes again, byte for byte, what a restarted voter had voted for', () => {
  const [a, b, c] = voters(3)
  a.leads(b)
  a.paxos.propose(x)
  a.asks(b)
  b.restart()
  c.leads(b)
  expect(c.paxos.mayPropose).toBe(false)
  c.asks(b)
  expect(c.certificate?.seal.hash).toBe(x.hash)
})

test.each(['lower', 'higher'])('of two votes it adopts the higher, when the %s is heard first', (first) => {
  const [a, b, c, d, e] = voters(5)
  a.leads(c, d)
  a.paxos.propose(x)
  b.leads(c, d)
  b.paxos.propose(y)
  e.leads(...(first === 'lower' ? [a, b] : [b, a]))
  e.asks(c, d)
  expect(e.certificate?.seal.hash).toBe(y.hash)
})

test('a promise outlives a restart: the old leader is outbid, stands down, and bids higher next time', () => {
  const [a, b, c] = voters(3)
  a.leads(b)
  c.leads(b)
  b.restart()
  a.paxos.propose(x)
  expect(a.asks(b)).toEqual(['outbid'])
  expect([a.paxos.standing, a.certificate, b.certificate]).toEqual(['follower', undefined, undefined])
  a.leads(b)
  expect(a.paxos.standing).toBe('leader')
})

function afterFirstSeal(roster: number, count: number) {
  const [a, b, c] = voters(3)
  a.leads(b)
  a.paxos.propose(x)
  a.asks(b)
  const slot = { number: 2, previous: x.hash, roster, voters: votersOf(count) }
  for (const { paxos } of [a, b]) paxos.enter(slot, present(a.certificate, 'certificate').ballot)
  return { a, b, behind: c, slot }
}

test('promises bind later slots, so a leader goes straight on', () => {
  const { a, b, slot } = afterFirstSeal(0, 3)
  a.paxos.propose(sealAt(3, slot))
  expect(a.asks(b)).toEqual(['accepted'])
  expect(a.certificate?.seal.number).toBe(2)
})

test('when the voters change the leader gathers promises anew, and adopts nothing from the old slot', () => {
  const { a, b } = afterFirstSeal(1, 2)
  expect(a.paxos.standing).toBe('candidate')
  expect(a.asks(b)).toEqual(['promise'])
  expect(a.paxos.mayPropose).toBe(true)
})

test('a voter says nothing about a slot that it has not reached', () => {
  const { a, behind, slot } = afterFirstSeal(0, 3)
  a.paxos.propose(sealAt(3, slot))
  expect(a.asks(behind)).toEqual([undefined])
})

test('a peer that is no voter gets no promise', () => {
  const [a] = voters(3)
  const stranger = new Voter(3, 5)
  stranger.paxos.stand()
  expect(stranger.asks(a)).toEqual([undefined])
})
