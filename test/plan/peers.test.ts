import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { PLAN_AFTERLIFE_MS, PLAN_LIFE_MS } from '../../src/limits.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { signEntry } from '../../src/log/entry.ts'
import { guestAnswer } from '../../src/plan/guest-answer.ts'
import { newPersonSeed, personKeyOf, signStatement } from '../../src/plan/person.ts'
import { alone, mailRelay, part, use } from '../mail/post.ts'
import { eventually, inStep, pause, Peer, refusal, resume } from '../peer/stage.ts'
import { allSee, DINNER, FIRST, inPlan, Planner, planners, propose, SECOND } from './planner.ts'
import { freeIn } from './table.ts'

test('eight peers, which is the most, finish a plan, and an export proves the digest', async () => {
  const all = await inPlan('p0', 'p1', 'p2', 'p3', 'p4', 'p5', 'p6', 'p7')
  const [organizer, other] = all
  expect(await refusal(organizer.call('plan.invite', {}))).toBe('plan_full')
  await organizer.call('plan.start', {})
  await Promise.all(all.map((planner, at) => planner.answer(['x.. ...', '.x. x..', '..x ...'][at])))
  await allSee(all, { needs: 'approve', proposal: { version: 1, start: `${SECOND}T18:30:00Z` } })
  await other.sign('decline', 1)
  await allSee(all, { proposal: { version: 2, start: `${SECOND}T19:00:00Z` } })
  await Promise.all(all.map((planner) => planner.sign('approve', 2)))
  for (const planner of all) {
    expect(await planner.turn()).toMatchObject({ status: 'committed', needs: 'receipt' })
    await planner.call('plan.receipt', {})
  }
  const { digest } = await organizer.show()
  await allSee(all, { status: 'completed', digest, waitingFor: [], falseProofs: [] })

  const file = join(other.folder, 'plan.meshlog')
  await other.call('export', { file })
  const auditor = new Peer('auditor')
  await auditor.call('init', { name: 'auditor' })
  for (const audit of [await other.call('verify', {}), await auditor.call('verify', { file })])
    expect(audit.plan).toEqual({ status: 'completed', digest })
})

test('three that meet only through the mailbox finish a plan', async () => {
  const all = await inPlan('ann', 'bob', 'cy')
  await part(await mailRelay(), ...all)
  const marks = { ann: 'x.. ...', bob: '.x. ...', cy: '..x x..' } as Record<string, string>
  const deeds = {
    start: (planner: Planner) => planner.call('plan.start', {}),
    answer: (planner: Planner) => planner.answer(marks[planner.name]),
    approve: (planner: Planner) => planner.sign('approve', 1),
    receipt: (planner: Planner) => planner.call('plan.receipt', {}),
  }
  const visit = async (planner: Planner) => {
    const { needs } = await planner.show()
    if (needs) await deeds[needs](planner)
    expect((await planner.status()).peers.filter(({ connected }) => connected)).toEqual([])
    return planner.show()
  }
  // Each looks in by turns until it has seen the end, settled.
  let waiting: Planner[] = all
  for (let round = 1; waiting.length > 0; round++) {
    expect(round).toBeLessThan(20)
    for (const planner of waiting) {
      const { status, settled } = await alone(planner, () => visit(planner))
      if (status === 'completed' && settled) waiting = waiting.filter((other) => other !== planner)
    }
  }
  await allSee(all, { status: 'completed', proposal: { start: `${SECOND}T18:30:00Z` } })
})

test.each([
  ['leave', 'closed'],
  ['approval', 'committed'],
])(
  'a leave races the last approval: if the %s arrives first, the plan is %s everywhere',
  async (first, status) => {
    const all = await inPlan('ann', 'bob', 'cy')
    const [ann, bob, cy] = all
    await propose(...all)
    for (const planner of [ann, bob]) await planner.sign('approve', 1)
    await allSee(all, { waitingFor: ['cy'] })
    await pause(bob, cy)
    expect((await bob.call('plan.leave', {})).plan).toMatchObject({ status: 'closed', settled: false })
    expect((await cy.sign('approve', 1)).plan).toMatchObject({
      status: 'committed',
      settled: false,
      needs: null,
    })
    const calendar = join(cy.folder, 'cy.ics')
    expect([await refusal(cy.call('plan.receipt', { calendar })), existsSync(calendar)]).toEqual([
      'not_committed',
      false,
    ])

    await resume(first === 'leave' ? bob : cy)
    await allSee([ann], { status })
    await resume(bob, cy)
    await inStep(...all)
    await allSee(all, {
      status,
      digest: (await ann.show()).digest,
      commitmentSettled: status === 'committed',
    })
  },
)

test('a guest takes part with a key of their own, and the host can forge none of their acts', async () => {
  const all = await inPlan('ann', 'bob')
  const [ann, bob] = all
  const { guest } = await bob.call('plan.reserve', { name: 'ann' })
  expect(await bob.call('plan.reserve', { name: 'ann' })).toMatchObject({
    guest,
    plan: { people: { length: 3 } },
  })
  await ann.call('plan.start', {})
  await Promise.all(all.map((planner) => planner.answer()))
  await allSee(all, { waitingFor: ['ann-2'] })

  const dee = { guest, seed: newPersonSeed() }
  const forger = { guest, seed: bob.seed }
  const enter = (host: Planner, seed: string) => host.call('plan.enter', { guest, person: personKeyOf(seed) })
  expect(await refusal(enter(ann, ann.seed))).toBe('not_seated')
  const { plan } = await enter(bob, dee.seed)
  expect(plan).toMatchObject({ me: { name: 'ann-2', host: 'bob' }, needs: 'answer', answers: null })
  expect(await refusal(enter(bob, bob.seed))).toBe('already_seated')

  const [own, forged] = await Promise.all([
    guestAnswer(dee.seed, plan, freeIn('xx. ...')),
    guestAnswer(bob.seed, plan, freeIn('... ...')),
  ])
  for (const answer of [forged, { ...forged, signature: own.signature }])
    expect(await refusal(bob.call('plan.relay', { guest, ...answer }))).toBe('not_person')
  await bob.call('plan.relay', { guest, ...own })
  await allSee(all, { proposal: { start: `${FIRST}T19:00:00Z` } })

  for (const act of ['approve', 'decline', 'leave'] as const)
    expect(await refusal(bob.sign(act, 1, forger))).toBe('not_person')
  const { statement } = await bob.call('plan.prepare', { act: 'approve', version: 1, guest })
  const signature = signStatement(dee.seed, statement)
  expect(await refusal(bob.call('plan.sign', { act: 'leave', guest, signature }))).toBe('not_person')
  await Promise.all([ann.sign('approve', 1), bob.sign('approve', 1), bob.sign('approve', 1, dee)])
  await allSee(all, { status: 'committed' })
  expect(await refusal(bob.sign('receipt', undefined, forger))).toBe('not_person')
  await Promise.all([
    ...all.map((planner) => planner.call('plan.receipt', {})),
    bob.sign('receipt', undefined, dee),
  ])
  await allSee(all, { status: 'completed' })
})

test('a peer that was stopped takes its steps when it is back, and is named until then', async () => {
  const [ann, bob] = await inPlan('ann', 'bob')
  await ann.call('plan.start', {})
  await bob.answer('x.. ...')
  await bob.stop()
  await ann.answer()
  await allSee([ann], { status: 'negotiating', waitingFor: ['bob'], waitingForPeers: true })
  expect(await bob.turn()).toMatchObject({ needs: 'approve', proposal: { start: `${FIRST}T18:30:00Z` } })
})

test('no answer is encrypted under a joint key in which the peer holds no share', async () => {
  const [ann, bob] = await inPlan('ann', 'bob')
  await ann.call('plan.start', {})
  // As if the organizer had filled his seat.
  bob.room.remember('plan/secret', ann.room.recall('plan/secret'))
  expect([await refusal(bob.answer()), (await bob.show()).me?.answered]).toEqual(['wrong_key', false])
})

test('a peer that has given shares for one transcript gives none for another', async () => {
  const [ann, bob] = await inPlan('ann', 'bob')
  await ann.call('plan.start', {})
  await Promise.all([ann.answer('xx. ...'), bob.answer()])
  await allSee([ann, bob], { status: 'proposed' })
  // As if the organizer had shown it another history before this one.
  const opened = bob.room.recall<{ answers: string }>('plan/opened')
  expect(opened).toEqual(ann.room.recall('plan/opened'))
  bob.room.remember('plan/opened', { ...opened, answers: sha256('others') })
  const lines: string[] = []
  bob.peer.log = (line) => void lines.push(line)
  await ann.sign('decline', 1)
  await eventually(() => expect(lines.join()).toContain('has given shares for other answers'))
  await allSee([ann, bob], { status: 'negotiating', waitingFor: ['bob'] })
})

test('those who sent a false proof are named to everyone', async () => {
  const [ann, bob] = await inPlan('ann', 'bob')
  await ann.call('plan.start', {})
  await bob.turn()
  const { engine } = bob.room
  const points = new Uint8Array(6 * 64)
  // Its own peer would refuse to write it, so it is signed and handed over as another's would be.
  const author = bob.room.anyAuthor()
  const body = { parts: [sha256(points)], points, proof: new Uint8Array(64) }
  const draft = {
    signer: author?.signer ?? null,
    parents: engine.replica.ledger.head.heads,
    timeMs: Date.now(),
  }
  if (author)
    engine.takeEntry(
      signEntry({ ...draft, kind: 'plan.answer', body }, author.key, engine.replica.entryScope).bytes,
    )
  await allSee([ann, bob], { falseProofs: ['bob'], waitingFor: ['ann', 'bob'] })
  await inStep(ann, bob)
  expect((await ann.log()).at(-1)).toMatchObject({ author: 'bob', void: { code: 'bad_answer' } })
})

test('a plan leaves the room in use alone, and its invite is good for nothing else', async () => {
  const [ann, bob, cy] = await planners('ann', 'bob', 'cy')
  await ann.call('room.create', { name: 'team' })
  const { link, plan } = await ann.call('plan.create', DINNER)
  const toRoom = await ann.call('invite', {})
  const mixed = [bob.call('join', { link }), bob.call('plan.join', { link: toRoom.link })]
  expect(await Promise.all(mixed.map(refusal))).toEqual(['is_a_plan', 'not_a_plan'])
  await bob.call('plan.join', { link })
  await ann.call('post', { body: 'in the room' })
  expect([await ann.posts(), (await ann.call('room.list', {})).rooms.map(({ name }) => name)]).toEqual([
    ['in the room'],
    ['team'],
  ])
  const strays = [
    bob.call('post', { body: 'x' }),
    bob.call('post', { body: 'x', room: plan.id }),
    bob.call('room.use', { name: plan.id }),
  ]
  expect(await Promise.all(strays.map(refusal))).toEqual(['no_room', 'not_in_plans', 'unknown_room'])

  await ann.call('plan.start', {})
  expect(await refusal(cy.call('plan.join', { link }))).toBe('plan_started')
  expect(await refusal(cy.show())).toBe('no_plan')
  const second = await ann.call('plan.create', { ...DINNER, goal: 'Lunch' })
  expect(await refusal(ann.show())).toBe('plan_required')
  await ann.call('plan.close', { plan: plan.id.slice(0, 6) })
  expect((await ann.show()).id).toBe(second.plan.id)
})

test('whatever needs a person reaches the inbox and wakes a wait, once, with or without a room', async () => {
  const [ann, bob] = await inPlan('ann', 'bob')
  await ann.call('room.create', { name: 'team' })
  const news = async (planner: Planner) =>
    (await planner.call('wait', { mark: true, timeout: '30s' })).items.map(({ message }) => message)
  expect(await news(ann)).toEqual(['people have joined your plan'])
  expect(await refusal(bob.call('plan.wait', { timeout: '1ms' }))).toBe('timeout')
  const [woken] = await Promise.all([Promise.all([news(ann), news(bob)]), ann.call('plan.start', {})])
  expect(woken).toEqual([['a plan needs your answer'], ['a plan needs your answer']])
  expect((await bob.call('inbox', {})).items).toEqual([])
  expect((await ann.call('brief', {})).inbox).toMatchObject([{ kind: 'plan_due', body: 'Dinner' }])
  await Promise.all([ann.answer('xxx xxx'), bob.answer()])
  expect(await news(bob)).toEqual(['a plan has failed: no time that is still ahead suits everyone'])
  expect(await ann.turn()).toMatchObject({ status: 'failed', ended: { by: null } })
})

test('an agent drafts and recommends for its person, and neither leaves the machine', async () => {
  const [ann, bob] = await inPlan('ann', 'bob')
  await bob.call('agent.add', { name: 'builder' })
  const as = 'builder'
  const freeOf = async (input: object) =>
    (await bob.call('plan.answer', { tz: 'UTC', ...input })).answers.map(({ free }) => free)
  await inStep(ann, bob)
  const { settled } = await bob.status()
  expect(await freeOf({ as, draft: true, busy: [`${FIRST}T18:00..${FIRST}T20:00`] })).toEqual(
    freeIn('xxx ...'),
  )
  expect(await freeOf({ draft: true, free: [`${FIRST}T19:00..${FIRST}T20:00`] })).toEqual(freeIn('xx. ...'))
  expect([await refusal(freeOf({})), await bob.status()]).toMatchObject([
    'not_started',
    { settled, pending: 0 },
  ])

  await ann.call('plan.start', {})
  await Promise.all([ann.answer(), bob.turn()])
  expect([await freeOf({ as, key: 'k' }), await freeOf({ as, key: 'k' })]).toEqual([
    freeIn('xx. ...'),
    freeIn('xx. ...'),
  ])
  expect(await refusal(freeOf({ draft: true, allFree: true }))).toBe('answer_final')
  await allSee([ann, bob], { proposal: { start: `${FIRST}T19:00:00Z` } })
  const moved = bob.turn({ next: true })
  const { plan } = await bob.call('plan.recommend', { as, advice: 'approve', body: 'it fits' })
  expect(plan).toMatchObject({
    recommendation: { by: 'builder', reason: 'it fits' },
    waitingFor: ['ann', 'bob'],
  })
  expect((await ann.show()).recommendation).toBeNull()
  await ann.sign('decline', 1)
  expect(await moved).toMatchObject({ recommendation: null })
})

test('a receipt adds the event once, also after the plan has closed, and the key shares are forgotten', async () => {
  const all = await inPlan('ann', 'bob')
  const [ann, bob] = all
  await propose(...all)
  expect(ann.room.recall('plan/secret')).toBeDefined()
  await Promise.all(all.map((planner) => planner.sign('approve', 1)))
  await ann.turn()
  const calendar = join(ann.folder, 'ann.ics')
  const [first, again] = [
    await ann.call('plan.receipt', { calendar }),
    await ann.call('plan.receipt', { calendar }),
  ]
  expect([first.calendar?.event, again.calendar?.event, again.entry]).toEqual([
    'added',
    'present',
    first.entry,
  ])
  expect(readFileSync(calendar, 'utf8').match(/^DTSTART.*/gm)).toEqual([
    `DTSTART:${FIRST.replaceAll('-', '')}T180000Z`,
  ])
  expect(ann.room.recall('plan/secret')).toBeUndefined()

  await ann.call('plan.close', { plan: 'dinner' })
  await allSee(all, { status: 'closed' })
  const late = await bob.call('plan.receipt', { calendar: join(bob.folder, 'bob.ics') })
  expect([late.calendar?.event, late.entry, await refusal(bob.call('plan.receipt', {}))]).toEqual([
    'added',
    undefined,
    'plan_closed',
  ])
})

test('a plan closes after its days with the organizer away, and a week later makes no more connections, even to its relay', async () => {
  const [ann, bob] = await planners('ann', 'bob')
  await use(await mailRelay(), ann)
  await bob.call('plan.join', { link: (await ann.call('plan.create', DINNER)).link })
  expect(bob.peer.connectivity.network?.relayStates).toHaveLength(1)
  await Promise.all([ann.stop(), bob.stop()])
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true, now: Date.now() + PLAN_LIFE_MS })
  onTestFinished(() => void vi.useRealTimers())
  expect(await bob.turn()).toMatchObject({ status: 'closed', settled: false, ended: { reason: 'expired' } })
  await allSee([ann, bob], { status: 'closed' })

  await Promise.all([ann.stop(), bob.stop()])
  vi.setSystemTime(Date.now() + PLAN_AFTERLIFE_MS)
  await allSee([ann, bob], { status: 'closed' })
  await resume(ann, bob)
  expect([ann, bob].map(({ room }) => room.engine.links.size)).toEqual([0, 0])
  expect([ann, bob].map(({ peer }) => peer.connectivity.network?.relayStates.length)).toEqual([1, 0])
})
