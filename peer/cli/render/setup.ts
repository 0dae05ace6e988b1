import type { Finding, MemberView, Status } from '../../../src/api/results.ts'
import type { setupSpecs } from '../../../src/api/specs/setup.ts'
import {
  bold,
  counted,
  dim,
  excerpt,
  facts,
  green,
  provisional,
  red,
  relative,
  safe,
  table,
  told,
  yellow,
} from '../terminal.ts'
import { mailLine } from './mail.ts'
import { relayLine } from './network.ts'
import type { Renderers } from './renderer.ts'

const CONDITIONS = { working: green, stuck: red, gone: dim }

export const findingLines = (findings: readonly Finding[]) =>
  findings.flatMap(({ code, message, remedy }) => [
    `${yellow(code)}: ${safe(message)}`,
    `  ${dim(safe(remedy))}`,
  ])

export const settlingLine = ({ settled, pending, canSettle }: Status) =>
  `${settled.count} settled, ${pending > 0 ? yellow(`${pending} provisional`) : 'none provisional'}, ${canSettle ? green('can settle') : red('cannot settle now')}`

const rolesOf = ({ roles, rolesUntil }: MemberView) => {
  const ends = new Map(Object.entries(rolesUntil))
  return roles
    .map((role) => role + (ends.has(role) ? ` (ends ${relative(ends.get(role) ?? '')})` : ''))
    .join(', ')
}

function conditionOf({ condition, since, reachable }: MemberView): string {
  const said =
    condition && since
      ? `${CONDITIONS[condition](condition)}, ${relative(since).replace(/^(.*) ago$/, 'for $1')}`
      : ''
  return reachable
    ? said
    : `${red('unreachable')}${said && dim(` (was ${condition}, ${relative(since ?? '')})`)}`
}

export const setupRenderers: Renderers<keyof typeof setupSpecs> = {
  init: ({ name, home }) => [
    `You are ${bold(name)}, at ${safe(home)}`,
    'Found a room with `mesh room create <name>`, or join one with `mesh join <link>`.',
    'To fix a time with others instead, begin with: mesh person init',
  ],
  'room.create': ({ room }) => [
    `Founded ${bold(room.name)}, which is now the room in use`,
    'Bring someone in with: mesh invite',
  ],
  'room.list': ({ rooms }) =>
    rooms.length === 0
      ? ['No rooms. Found one with: mesh room create <name>']
      : table(
          rooms.map(({ name, id, current, member }) => [
            bold(name),
            id.slice(0, 12),
            current ? green('in use') : '',
            member ? '' : dim('not a member'),
          ]),
          ['ROOM', 'ID', '', ''],
        ),
  'room.use': ({ room }) => [`Using ${bold(room.name)}`],
  'room.leave': ({ settled }) => [
    told('Left the room; its log stays readable here', settled),
    ...(settled ? [] : ['Keep the daemon running until `mesh status` shows nothing provisional.']),
  ],
  'room.repair': ({ room, wasDamaged, settled, pending, stranded, setAside }) => [
    `${wasDamaged ? 'Refilled' : 'Nothing is damaged in'} ${bold(room.name)}, which has ${settled} settled and ${pending} provisional entries`,
    ...(wasDamaged
      ? ['This peer may have forgotten votes, so it casts none for now. See how to go on with: mesh doctor']
      : []),
    ...(stranded > 0
      ? [
          `${counted(stranded, 'readable entry follows', 'readable entries follow')} one that is lost here. Run this again when more peers are in reach.`,
        ]
      : setAside.map(
          (folder) => `What was readable has been taken from ${safe(folder)}, which you may delete.`,
        )),
  ],
  'room.recover': ({ record, epoch, voters, adopted }) =>
    adopted
      ? [
          `Following record ${record}. Whatever only this peer had settled is provisional again, and settles anew.`,
        ]
      : [
          `Epoch ${epoch} begins, with ${voters.join(', ')} voting.`,
          `Every other peer follows with: mesh room recover --adopt ${record}`,
        ],
  'agent.add': ({ name, settled }) => [
    told(`Added ${bold(name)}, who acts with --as ${name} or MESH_AS=${name}`, settled),
    "Verdicts, answers and an owner's acts from this home now need --as too.",
  ],
  whoami: ({ name, home, peer, participants, room, id, roles }) =>
    facts([
      ['name', bold(name)],
      ['room', room && (id ? room : `${room} (not a member)`)],
      ['roles', roles.join(', ')],
      ['id', id],
      ['peer', peer],
      ['home', safe(home)],
      ['participants', participants.length > 1 && participants.join(', ')],
    ]),
  members: ({ members }) =>
    table(
      members.map((member) => [
        bold(member.name),
        member.peer,
        rolesOf(member),
        conditionOf(member),
        excerpt(member.note ?? ''),
        provisional(member.settled),
      ]),
      ['NAME', 'PEER', 'ROLES', 'CONDITION', 'NOTE', ''],
    ),
  'members.remove': ({ removed, evicted, settled }) => [
    told(`Removed ${removed.join(', ')}${evicted ? ', and evicted their peer' : ''}`, settled),
  ],
  role: ({ member, settled }) => [
    told(
      `${bold(member.name)} now has ${member.roles.length > 0 ? `these roles: ${rolesOf(member)}` : 'no role'}`,
      settled,
    ),
  ],
  voters: ({ voters, pending }) => [
    ...voters,
    ...(pending ? [told(`Changing to ${pending.join(', ')}`, false)] : []),
  ],
  'voters.set': ({ voters, settled }) => [
    told(`The voters are ${voters.join(', ')}`, settled),
    ...(voters.length % 2 === 0
      ? [`With ${voters.length} voters, ${voters.length / 2 + 1} must be online to settle.`]
      : []),
  ],
  'key.rotate': ({ key, settled }) => [
    told(`Rotated to key ${key.slice(0, 12)}`, settled),
    'The new next key is on this machine. Move it away with: mesh key export-next <file>',
  ],
  'key.export-next': ({ file }) => [
    `The next key is now only in ${safe(file)}`,
    'Keep it off this machine. Rotate with: mesh key rotate --next <file>',
  ],
  'net.pause': () => ['Paused. Writes go on, provisionally. Resume with: mesh net resume'],
  'net.resume': () => ['Resumed'],
  'net.listen': ({ listening }) => listening.map((address) => `Listening on ${address}`),
  'net.dial': ({ peer }) => [`Linked with ${bold(peer)}`],
  status: (status) => [
    ...facts([
      ['room', bold(status.room)],
      ['entries', settlingLine(status)],
      [
        'catching up',
        status.catchingUpTo !== null && `${status.settled.count + status.pending} of ${status.catchingUpTo}`,
      ],
      ['hash', status.settled.hash.slice(0, 16)],
      [
        'voters',
        status.voters
          .map((name) => (name === status.leader && status.voters.length > 1 ? `${name} (leads)` : name))
          .join(', '),
      ],
      ['listening', status.listening.join(' ')],
      ['local network', status.lan && 'on'],
      ...status.relays.map((relay) => ['relay', relayLine(relay)] as const),
      ['mail', status.peers.length > 0 && mailLine(status.mail)],
    ]),
    ...(status.peers.length > 0
      ? [
          '',
          ...table(
            status.peers.map(({ name, connected, relay, addresses }) => [
              name,
              connected
                ? `${green('connected')} ${relay ? `through ${relay}` : 'directly'}`
                : red('not connected'),
              addresses.join(' '),
            ]),
            ['PEER', 'LINK', 'ADDRESSES'],
          ),
        ]
      : []),
    ...(status.notes.length > 0 ? ['', ...findingLines(status.notes)] : []),
  ],
  doctor: ({ findings }) => (findings.length > 0 ? findingLines(findings) : [green('Nothing is wrong.')]),
  verify: ({ room, entries, pending, seals, hash, recoveries, plan }) => [
    `${green('Intact')}: ${bold(room)} has ${counted(entries, 'settled entry', 'settled entries')} in ${counted(seals, 'seal')}, and ${pending} provisional`,
    `Settled hash ${hash}`,
    ...(plan
      ? [
          `The plan's status is ${plan.status}${plan.digest ? `, and its commitment's digest is ${plan.digest}` : ''}`,
        ]
      : []),
    ...(recoveries > 0
      ? [
          `Its voters were replaced by \`room recover\` ${counted(recoveries, 'time')}, which no earlier majority vouches for.`,
        ]
      : []),
  ],
  export: ({ file, entries, pending }) => [
    `Wrote ${entries} settled and ${pending} provisional entries to ${safe(file)}`,
  ],
  import: ({ room, added, settled, pending }) => [
    `Took ${counted(added, 'new entry', 'new entries')} into ${bold(room.name)}, which now has ${settled} settled and ${pending} provisional`,
  ],
}
