import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../src/limits.ts'
import { escalationId } from '../../src/room/escalations.ts'
import { at, deletion, grant, lease, nameKeyOf, subjectOf, version } from './places.ts'
import { among, announcement, LEASE_MS, threePeople, type Story } from './story.ts'

/** Uses every performative, and has races, expiries, a step back in time and a recovery. */
export function goldenStory(): Story {
  const { room, ann, bob, cy } = threePeople()
  for (const person of [bob, cy]) person.does('peer.ready', {})
  const bot = bob.addAgent('owner')
  ann.does('role.grant', { member: cy.id, role: 'reviewer', untilMs: room.nowMs + DAY_MS })
  bob.say('role.grant', { member: bob.id, role: 'reviewer' })
  cy.does('request', { text: 'Grüße 👋', replyTo: ann.id, mentions: among('everyone') })

  const task = ann.announce('fix', { verdictBy: among('reviewer'), priority: -2 })
  const next = bob.announce('fix', { dependsOn: [task] })
  bot.say('claim', { task: next })
  const won = bob.write('claim', { task }, room.nowMs - 1)
  room.seal(won, bot.write('claim', { task }), cy.write('announce', announcement('idle', among(cy))))
  room.wait(MINUTE_MS)
  bob.does('inform', { task, text: 'halfway', mentions: among(ann) })
  bob.does('signal', { condition: 'stuck', auto: false, text: 'no disk' })
  const offline = bob.write('deliver', { task, claim: won.id, artifact: 'pr/1' })
  room.wait(LEASE_MS)
  cy.does('escalate.ack', { subject: task, id: escalationId('lease_expired', task, won.id) })
  room.seal(offline)
  cy.does('reject', { task, delivery: offline.id, text: 'no tests' })
  const delivery = bot.complete(task)
  cy.say('accept', { task, delivery: offline.id })
  cy.does('accept', { task, delivery })

  const claim = bot.does('claim', { task: next, leaseMs: HOUR_MS })
  bot.does('renew', { task: next, claim }, room.nowMs + DAY_MS)
  room.wait(-MINUTE_MS)
  bob.does('release', { task: next, claim, force: true })
  ann.announce('stranded', { dependsOn: [next] })
  ann.does('cancel', { task: next })

  const base = ann.does('file.write', version('docs/plan'))
  room.seal(
    bob.write('file.write', version('docs/plan', base)),
    cy.write('file.delete', deletion('docs/plan', base)),
  )
  const lock = bot.does('file.lock', lease('docs'))
  cy.say('file.write', version('docs/plan', base))
  cy.does('file.request', { ...at('docs/plan'), grade: 'write', text: 'a minute?' })
  ann.does('file.unlock', { ...at('docs'), lock })
  const folder = ann.does('file.grant', grant('everyone', 'hr', 'none'))
  ann.does('file.grant', grant(cy, 'hr', 'write'))
  ann.does('file.keys', {
    path: 'hr',
    boxes: [{ secret: nameKeyOf('hr'), needs: 'see', to: cy.signer, box: 'sealed' }],
  })
  cy.does('file.lock', { ...lease('hr/token'), folder })
  cy.does('file.write', { ...version('hr/token'), folder })
  ann.does('file.revoke', { ...at('hr'), subject: subjectOf(cy) })

  const asked = { text: 'ship?', by: among(bob), deadlineMs: room.nowMs + HOUR_MS, options: ['yes', 'no'] }
  const question = cy.does('decide.request', asked)
  room.wait(2 * DAY_MS)
  const rotated = bob.rotate()
  bob.say('decide.resolve', { question, resolution: 'no' }, 0)
  rotated.does('decide.resolve', { question, resolution: 'yes' })

  ann.does('role.grant', { member: cy.id, role: 'owner' })
  cy.does('role.revoke', { member: ann.id, role: 'owner' })
  ann.does('peer.ready', { moved: ann.does('peer.moved', {}) })
  cy.does('voters.set', { peers: [ann.peer, cy.peer] })
  cy.does('member.remove', { member: bob.id, peer: true })
  bot.say('request', { text: 'still here?' })
  room.recover([cy.peer])
  cy.does('claim', { task: cy.announce('after') })
  return room
}
