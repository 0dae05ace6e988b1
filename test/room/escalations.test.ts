import { describe, expect, test } from 'vitest'
import { DAY_MS, MINUTE_MS } from '../../src/limits.ts'
import { escalationId } from '../../src/room/escalations.ts'
import { among, claimedTask, LEASE_MS, START_MS, threePeople } from './story.ts'

describe('deadlines', () => {
  test('an expired lease escalates, and a new claim ends that', () => {
    const { room, bob, cy, task } = claimedTask()
    room.wait(LEASE_MS)
    expect(room.escalation(task)).toMatchObject({ kind: 'lease_expired', holder: bob.id })
    cy.does('claim', { task })
    expect(room.escalation(task)).toBeUndefined()
  })

  test('a task counts as unclaimed only from when it is ready', () => {
    const { room, ann, bob } = threePeople()
    const first = ann.announce('first')
    const second = ann.announce('second', { dependsOn: [first] })
    room.wait(DAY_MS)
    expect([first, second].map((task) => room.escalation(task)?.kind)).toEqual(['unclaimed', undefined])
    ann.does('accept', { task: first, delivery: bob.complete(first) })
    room.wait(DAY_MS)
    expect(room.escalation(second)).toMatchObject({ kind: 'unclaimed', sinceMs: room.nowMs })
  })

  test('one deadline does not drop the others due, nor the one that it sets', () => {
    const { room, ann, cy, task } = claimedTask()
    const atMs = START_MS + LEASE_MS
    const idle = ann.announce('idle', { unclaimedMs: LEASE_MS })
    const question = ann.does('decide.request', { text: '?', by: among(cy), deadlineMs: atMs, options: [] })
    for (const role of ['a', 'b']) ann.does('role.grant', { member: cy.id, role, untilMs: atMs })
    room.wait(2 * DAY_MS)
    expect([task, idle, question].map((subject) => room.escalation(subject))).toMatchObject([
      { kind: 'unclaimed', sinceMs: atMs + DAY_MS },
      { kind: 'unclaimed', sinceMs: atMs },
      { kind: 'question_overdue', sinceMs: atMs },
    ])
    expect(cy.record.roles).toEqual([])
  })
})

test('work that depends on cancelled work escalates and stays blocked', () => {
  const { room, ann, bob } = threePeople()
  const dropped = ann.announce('dropped')
  const before = ann.announce('before', { dependsOn: [dropped] })
  ann.does('cancel', { task: dropped })
  for (const task of [before, ann.announce('after', { dependsOn: [dropped] })]) {
    expect(room.escalation(task)?.kind).toBe('dependency_cancelled')
    expect(bob.tries('claim', { task })).toBe('task_blocked')
  }
})

test('an escalation keeps its id whatever comes before its cause, and whenever it is raised', () => {
  const ids = [-1, 1].map((offsetMs) => {
    const { room, ann, bob, cy } = threePeople()
    const task = ann.announce('fix')
    room.seal(bob.write('claim', { task }), cy.write('request', { text: 'hi' }, START_MS + offsetMs))
    room.wait(LEASE_MS + MINUTE_MS + offsetMs)
    return room.escalation(task)?.id
  })
  expect(ids[0]).toMatch(/^[0-9a-f]{12}$/)
  expect(ids[1]).toBe(ids[0])
})

describe('signals', () => {
  test('a holder who is stuck or gone escalates their own tasks, until they work again', () => {
    const { room, bob, cy, task } = claimedTask()
    cy.does('signal', { condition: 'gone', auto: true })
    expect(room.escalation(task)).toBeUndefined()
    const kinds = (['stuck', 'gone', 'working'] as const).map((condition) => {
      bob.does('signal', { condition, auto: true })
      return room.escalation(task)?.kind
    })
    expect(kinds).toEqual(['holder_stuck', 'holder_gone', undefined])
  })

  test('repeating a condition keeps its age and its escalation', () => {
    const { room, bob, task } = claimedTask()
    bob.does('signal', { condition: 'stuck', auto: true })
    const raised = room.escalation(task)
    room.wait(MINUTE_MS)
    bob.does('signal', { condition: 'stuck', auto: false, text: 'no disk' })
    expect(room.escalation(task)).toBe(raised)
    expect(bob.record.signal).toMatchObject({ sinceMs: START_MS, text: 'no disk' })
  })
})

describe('ack', () => {
  function dueEscalation() {
    const story = claimedTask()
    const ack = { subject: story.task, id: escalationId('lease_expired', story.task, story.claim) }
    return { ...story, ack }
  }

  test('takes an escalation once', () => {
    const { room, ann, cy, task, ack } = dueEscalation()
    room.wait(LEASE_MS)
    expect(cy.tries('escalate.ack', { ...ack, id: 'another' })).toBe('unknown_escalation')
    cy.does('escalate.ack', ack)
    expect(ann.tries('escalate.ack', ack)).toBe('already_acked')
    expect(room.escalation(task)?.ackedBy).toBe(cy.id)
  })

  test('takes one that is due but that no seal has raised', () => {
    const { room, bob, cy, task, ack } = dueEscalation()
    room.nowMs += LEASE_MS
    cy.does('escalate.ack', ack)
    expect(room.escalation(task)?.ackedBy).toBe(cy.id)
    expect(bob.notices).toEqual(['lease_lost'])
  })

  test('cannot end a lease early by post-dating', () => {
    const { room, cy, task, ack } = dueEscalation()
    expect(cy.tries('escalate.ack', ack, START_MS + LEASE_MS)).toBe('unknown_escalation')
    expect(room.task(task).state).toBe('CLAIMED')
  })
})
