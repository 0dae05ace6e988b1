import { expect, test } from 'vitest'
import { DAY_MS, HOUR_MS } from '../../src/limits.ts'
import { questions } from '../../src/room/records.ts'
import { among, START_MS, threePeople } from './story.ts'

const ASKED = { text: 'ship it?', deadlineMs: START_MS + HOUR_MS, options: [] }

function openQuestion(options: string[] = []) {
  const people = threePeople()
  const question = people.cy.does('decide.request', { ...ASKED, by: among('owner', people.bob), options })
  return { ...people, question }
}

test('a question must name someone who exists', () => {
  expect(threePeople().cy.tries('decide.request', { ...ASKED, by: among('judge') })).toBe('unknown_name')
})

test('the first authorised answer stands, and the asker is told', () => {
  const { room, ann, bob, cy, question } = openQuestion()
  expect(cy.tries('decide.resolve', { question, resolution: 'maybe' })).toBe('not_authorized')
  bob.does('decide.resolve', { question, resolution: 'yes' })
  expect(ann.tries('decide.resolve', { question, resolution: 'no' }, 0)).toBe('already_answered')
  expect(room.state.get(questions, question)?.answer).toMatchObject({ by: bob.id, resolution: 'yes' })
  expect(cy.notices).toEqual(['void', 'answered'])
})

test('an answer needs a question, and one of its options if it has any', () => {
  const { ann, question } = openQuestion(['yes', 'no'])
  expect(ann.tries('decide.resolve', { question: ann.id, resolution: 'no' })).toBe('unknown_question')
  expect(ann.tries('decide.resolve', { question, resolution: 'No' })).toBe('invalid_option')
  expect(ann.tries('decide.resolve', { question, resolution: 'no' })).toBe('applied')
})

test('an overdue question escalates and can still be answered', () => {
  const { room, bob, question } = openQuestion()
  room.wait(DAY_MS)
  expect(room.escalation(question)).toMatchObject({ kind: 'question_overdue', sinceMs: ASKED.deadlineMs })
  bob.does('decide.resolve', { question, resolution: 'yes' })
  expect(room.escalation(question)).toBeUndefined()
})

test('an answered question never escalates', () => {
  const { room, bob, question } = openQuestion()
  bob.does('decide.resolve', { question, resolution: 'yes' })
  room.wait(DAY_MS)
  expect(room.escalation(question)).toBeUndefined()
})
