import fc from 'fast-check'
import { expect, test } from 'vitest'
import { DAY_MS, HOUR_MS, MAX_ENTRY_BYTES, MAX_PROPOSALS, PLAN_LIFE_MS } from '../../src/limits.ts'
import { fromHex } from '../../src/log/ids.ts'
import { keyShare } from '../../src/plan/intersection.ts'
import { Player, Rehearsal } from '../../peer/demo/rehearsal.ts'
import { signedBytes } from '../../src/plan/statement.ts'
import { digestOf, termsOf } from '../../src/room/plan-proposals.ts'
import { contract, contractOf, presentProposal, type Proposal } from '../../src/room/plan-records.ts'
import { owing } from '../../src/room/plan-transcript.ts'
import { presentMembers } from '../../src/room/roles.ts'
import { START_MS, Story } from '../room/story.ts'
import {
  answerAll,
  answered,
  codeOf,
  committed,
  contractWith,
  freeIn,
  gathered,
  RUNS,
  started,
} from './table.ts'

const calendars = fc
  .record({
    people: fc.integer({ min: 2, max: 8 }),
    counts: fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 1, maxLength: 3 }),
  })
  .chain(({ people, counts }) => {
    const length = counts.reduce((all, count) => all + count)
    // Mostly free, and more so in a larger group, or there would seldom be a common time.
    const isFree = fc.nat(2 * people).map((roll) => roll !== 2 * people)
    return fc.record({
      counts: fc.constant(counts),
      free: fc.array(fc.array(isFree, { minLength: length, maxLength: length }), {
        minLength: people,
        maxLength: people,
      }),
      decliners: fc.shuffledSubarray([...Array(people).keys()]),
    })
  })

test(
  'the proposals are the plain intersection, in order, and no day is opened before it is needed',
  async () => {
    const property = fc.asyncProperty(calendars, async ({ counts, free, decliners }) => {
      const terms = contractWith(counts)
      const room = await Rehearsal.begin(terms, 'p0', START_MS)
      for (let at = 1; at < free.length; at++) room.join(`p${at}`)
      room.start()
      room.players.forEach((player, at) => player.answer(free[at] ?? []))
      for (const at of decliners) room.players[at]?.decline(room.plan.proposals.length)
      for (const player of room.players) player.approve(room.plan.proposals.length)

      const common = terms.days.flat().filter((_, at) => free.every((times) => times[at]))
      const wanted = Math.min(decliners.length + 1, MAX_PROPOSALS)
      const agreed = decliners.length < MAX_PROPOSALS ? common[decliners.length] : undefined
      expect(room.plan.proposals.map(({ startMs }) => startMs)).toEqual(common.slice(0, wanted))
      expect([room.plan.status, room.plan.commitment?.startMs]).toEqual([
        agreed ? 'committed' : 'failed',
        agreed,
      ])
      const lastMs = common[wanted - 1] ?? Infinity
      const opened = counts.map((_, day) => owing(room.state, room.plan, 'shares', day).length < free.length)
      expect(opened).toEqual(terms.days.map(([firstMs = 0]) => firstMs <= lastMs))
    })
    await fc.assert(property, { numRuns: RUNS })
  },
  RUNS * 4000,
)

test('only the organizer starts, only with two or more, and only once', async () => {
  const room = await Rehearsal.begin(contractWith([1]), 'ann', START_MS)
  expect(codeOf(room.start())).toBe('too_few')
  const bob = room.join('bob')
  expect([bob.say('plan.start', {}), room.start(), room.start()].map(codeOf)).toEqual([
    'not_organizer',
    'applied',
    'plan_started',
  ])
})

test('a plan admits eight at most, guests among them, and nobody after the start', async () => {
  const { room, ann, bob } = await gathered()
  const admit = (name: string) =>
    ann.say('member.admit', { ...new Player(room, name).introduction, vote: false })
  for (const name of ['dee', 'eve', 'fay', 'gus']) room.join(name)
  expect(codeOf(bob.say('plan.reserve', { name: 'hal' }))).toBe('applied')
  expect([admit('ivy'), ann.say('plan.reserve', { name: 'ivy' })].map(codeOf)).toEqual([
    'plan_full',
    'plan_full',
  ])
  room.start()
  expect([admit('ivy'), ann.say('plan.reserve', { name: 'ivy' })].map(codeOf)).toEqual([
    'plan_started',
    'plan_started',
  ])
})

test('whoever was admitted and has no seat at the start is out of the room', async () => {
  const { room } = await gathered()
  const late = room.admit('dee')
  room.start()
  expect(presentMembers(room.state).map(({ name }) => name)).toEqual(['ann', 'bob', 'cy'])
  expect(codeOf(late.say('plan.join', { person: late.peer, ...keyShare(late.origin, late.secret) }))).toBe(
    'not_member',
  )
})

test('the organizer stays the only voter and owner and removes nobody, and a plan is good for nothing else', async () => {
  const { room, ann, bob } = await gathered()
  const refusals = [
    ann.say('voters.set', { peers: [ann.peer] }),
    bob.say('request', { text: 'hello' }),
    ann.say('role.grant', { member: bob.id, role: 'owner' }),
    ann.say('member.remove', { member: bob.id, peer: true }),
    ann.say('member.admit', { ...new Player(room, 'dee').introduction, vote: true }),
  ]
  expect(refusals.map(codeOf)).toEqual(Array(5).fill('not_in_plans'))
})

test("a plan's performatives are void in a room", () => {
  expect(new Story().ann.tries('plan.start', {})).toBe('not_a_plan')
})

test('a contract has its candidates in order, half an hour apart on each day, and within its days', () => {
  const isValid = (...steps: number[][]) => {
    const days = steps.map((day) => day.map((step) => (step * HOUR_MS) / 2))
    return contract.safeParse({ ...contractWith([1]), days }).success
  }
  expect([isValid([1, 2], [3]), isValid([1], [31 * 48])]).toEqual([true, true])
  const wrong = [[[2, 1]], [[1], [1]], [[1], []], [], [[1, 49]], [[1, 1.5]], [[1], [33 * 48]]]
  expect(wrong.filter((days) => isValid(...days))).toEqual([])
})

test('an answer comes after the start, covers every candidate and is final', async () => {
  const { room, bob } = await gathered()
  expect(codeOf(bob.say('plan.answer', { parts: [], points: fromHex(''), proof: fromHex('') }))).toBe(
    'not_started',
  )
  room.start()
  const answers = ['... ..', '... ... .', '... ...', 'xxx xxx'].map((marks) => bob.answer(freeIn(marks)))
  expect(answers.map(codeOf)).toEqual(['bad_answer', 'bad_answer', 'applied', 'answer_final'])
  expect(room.plan).toMatchObject({ status: 'negotiating', proposals: [] })
})

test('31 days of 48 candidates are answered in parts that fit an entry, and the first part fixes the rest', async () => {
  const terms = contractWith(Array<number>(31).fill(48))
  const room = await Rehearsal.begin(terms, 'ann', START_MS)
  const bob = room.join('bob')
  room.start()
  const times = terms.days.flat()
  const parts = bob.answerParts(times.map((_, at) => at >= 50))
  const entries = parts.map((part) => bob.write('plan.answer', part))
  expect(Math.max(...entries.map(({ bytes }) => bytes.length))).toBeLessThan(MAX_ENTRY_BYTES)
  const others = parts.map((part) => ({ ...part, parts: part.parts.toReversed() }))
  const outcomes = entries.flatMap((entry, at) => [
    room.seal(entry)[0],
    bob.say('plan.answer', others[at] as (typeof parts)[0]),
  ])
  expect(outcomes.map(codeOf)).toEqual(entries.flatMap(() => ['applied', 'answer_final']))
  room.organizer.answer(times.map((_, at) => at !== 50))
  expect(presentProposal(room.plan)?.startMs).toBe(times[51])
})

test('with no common time the plan fails, and names nobody', async () => {
  const { room, bob } = await answered('x.. xxx', '.x. ...', '..x ...')
  expect([room.plan.status, room.plan.ending]).toEqual(['failed', { reason: 'no_common_time' }])
  expect(codeOf(bob.approve(1))).toBe('plan_failed')
})

test('a time that has gone by is not proposed, and a day that has gone by is not opened', async () => {
  const { room, proposed } = await started(contractWith([3, 3], START_MS + HOUR_MS))
  room.nowMs += DAY_MS + HOUR_MS
  answerAll(room.players, [])
  expect([proposed(), owing(room.state, room.plan, 'shares', 0).length]).toEqual([4, 3])
})

test('a decline brings the next time as a new version, which starts with no approvals', async () => {
  const { room, ann, bob, cy, proposed } = await answered('x.x ...', '... x..')
  expect([proposed(), codeOf(ann.approve(1)), codeOf(cy.approve(1)), codeOf(bob.decline(1))]).toEqual([
    1,
    'applied',
    'applied',
    'applied',
  ])
  expect([proposed(), codeOf(bob.approve(2)), codeOf(cy.approve(2)), room.plan.status]).toEqual([
    4,
    'applied',
    'applied',
    'proposed',
  ])
  expect([codeOf(ann.approve(2)), room.plan.status]).toEqual(['applied', 'committed'])
})

test('a stale or unknown version, a second decline and a change of mind are each refused', async () => {
  const { ann, bob } = await answered()
  bob.decline(1)
  const outcomes = [
    ann.approve(1),
    ann.decline(1),
    ann.approve(3),
    bob.decline(2),
    ann.approve(2),
    ann.decline(2),
  ]
  expect(outcomes.map(codeOf)).toEqual([
    'stale_version',
    'stale_version',
    'no_proposal',
    'already_declined',
    'applied',
    'already_approved',
  ])
})

test('two declines of one version bring one new version, and the later costs its author nothing', async () => {
  const { room, bob, cy, proposed } = await answered()
  const declines = [bob, cy].map((player, at) =>
    player.write('plan.decline', player.verdict('decline', 1), START_MS - 2 + at),
  )
  expect([room.seal(...declines).map(codeOf), proposed()]).toEqual([['applied', 'stale_version'], 1])
  expect(codeOf(cy.decline(2))).toBe('applied')
})

test('the plan fails when the third proposal is declined', async () => {
  const { room } = await answered()
  room.players.forEach((player, at) => player.decline(at + 1))
  expect([room.plan.status, room.plan.ending, room.plan.proposals.length]).toEqual([
    'failed',
    { reason: 'declined' },
    3,
  ])
})

test("an approval is void unless the person's own key signed that act for that proposal", async () => {
  const { room, ann, bob } = await answered()
  const terms = termsOf(presentProposal(room.plan) as Proposal)
  const { scope, message } = signedBytes({ ...bob.origin, act: 'approve', ...terms })
  const forged = [
    { version: 1, signature: bob.key.sign(scope, message) },
    ann.verdict('approve', 1),
    bob.verdict('decline', 1),
  ]
  expect(forged.map((body) => codeOf(bob.say('plan.approve', body)))).toEqual(Array(3).fill('not_person'))
  const first = bob.verdict('approve', 1)
  ann.decline(1)
  expect([bob.say('plan.approve', { ...first, version: 2 }), bob.approve(2)].map(codeOf)).toEqual([
    'not_person',
    'applied',
  ])
})

test('the digest changes with the contract, the roster, the version and the time', async () => {
  const { room, times } = await committed()
  const [terms, { plan }, startMs] = [contractOf(room.state), room, times[0] as number]
  expect(plan.commitment?.digest).toBe(digestOf(terms, plan, 1, startMs))
  const others = [
    digestOf({ ...terms, place: 'elsewhere' }, plan, 1, startMs),
    digestOf(terms, { ...plan, seats: plan.seats.slice(1) }, 1, startMs),
    digestOf(terms, plan, 2, startMs),
    digestOf(terms, plan, 1, startMs + 1),
  ]
  expect(others).not.toContain(plan.commitment?.digest)
})

test('receipts come after the commitment, once each, and the last completes the plan', async () => {
  expect(codeOf((await answered()).bob.say('plan.receipt', {}))).toBe('not_committed')
  const { room, ann, bob, cy } = await committed()
  expect([ann, bob, bob].map((player) => codeOf(player.say('plan.receipt', {})))).toEqual([
    'applied',
    'applied',
    'already_done',
  ])
  expect([room.plan.status, codeOf(cy.decline(1))]).toEqual(['committed', 'plan_committed'])
  cy.say('plan.receipt', {})
  expect(room.plan.status).toBe('completed')
})

test.each([
  ['before', 'closed', ['applied', 'plan_closed'], false],
  ['after', 'committed', ['applied', 'applied'], true],
])(
  'a leave ordered %s the last approval leaves the plan %s',
  async (when, status, outcomes, hasCommitment) => {
    const { room, ann, bob, cy } = await answered()
    for (const player of [ann, bob]) player.approve(1)
    const leave = bob.write('plan.leave', {}, START_MS - (when === 'before' ? 3 : 1))
    const approval = cy.write('plan.approve', cy.verdict('approve', 1), START_MS - 2)
    expect(room.seal(leave, approval).map(codeOf)).toEqual(outcomes)
    expect([room.plan.status, room.plan.commitment !== undefined]).toEqual([status, hasCommitment])
  },
)

test('nobody waits for the receipt of someone who left after the commitment', async () => {
  const { room, ann, bob, cy } = await committed()
  for (const player of [ann, bob]) player.say('plan.receipt', {})
  cy.say('plan.leave', {})
  expect(room.plan.status).toBe('completed')
})

test('only the organizer closes a plan, and its commitment stays readable', async () => {
  const { room, ann, bob, proposed } = await committed()
  expect([bob, ann, ann].map((player) => codeOf(player.say('plan.close', {})))).toEqual([
    'not_organizer',
    'applied',
    'plan_closed',
  ])
  expect([room.plan.status, proposed(), codeOf(bob.say('plan.receipt', {}))]).toEqual([
    'closed',
    0,
    'plan_closed',
  ])
})

test('a plan closes by itself after 7 days, and no date brings it back', async () => {
  const { room, ann, bob } = await answered()
  room.nowMs += PLAN_LIFE_MS - 1
  expect(codeOf(ann.approve(1))).toBe('applied')
  room.nowMs++
  expect([codeOf(bob.approve(1)), room.plan.status, room.plan.ending]).toEqual([
    'plan_closed',
    'closed',
    { reason: 'expired' },
  ])
  expect(room.seal(bob.write('plan.approve', bob.verdict('approve', 1), START_MS)).map(codeOf)).toEqual([
    'plan_closed',
  ])
})
