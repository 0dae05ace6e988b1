import type { Invitation, inviteSpecs } from '../../../src/api/specs/invites.ts'
import { isLoopback } from '../../../src/net/address.ts'
import { bold, counted, dim, indented, relative, told } from '../terminal.ts'
import { relayLine } from './network.ts'
import type { Renderers } from './renderer.ts'

const OPEN_UP = '`mesh net lan on` for the local network, or `mesh net relay add <address>` for anywhere'

const PLACES = { machine: 'in your other homes on this machine', lan: 'on the local network' }

function linkReachLines({ reach, addresses, relays }: Invitation, again: string): string[] {
  if (reach === 'machine') return [`The link works on this machine only. Run ${OPEN_UP}, and ${again}.`]
  const outward = addresses.filter((address) => !isLoopback(address))
  const places = [...relays.map((relay) => `relay ${relayLine(relay)}`), ...outward]
  return ['The link works from wherever one of these can be reached:', ...indented(places)]
}

function codeReachLines({ code, codeReach = [], codeRelay, relays }: Invitation, command: string): string[] {
  if (!code) return []
  if (codeRelay) {
    const nearby = codeReach.includes('lan') ? ` ${PLACES.lan} and` : ''
    return [
      `The code works${nearby} through a relay. Whoever has not added that relay names it:`,
      `  ${command} ${code} --relay ${codeRelay}`,
    ]
  }
  const place = (['lan', 'machine'] as const).find((place) => codeReach.includes(place))
  const further =
    relays.length > 0
      ? 'No relay has taken it yet; `mesh status` shows whether they are connected.'
      : `To reach further, run ${place === 'lan' ? '`mesh net relay add <address>`' : OPEN_UP}; the code stays the same.`
  return [`${place ? `The code works only ${PLACES[place]}.` : 'The code works nowhere yet.'} ${further}`]
}

export function invitationLines(
  invitation: Invitation,
  command: string,
  { admits = counted(invitation.uses, 'peer'), again = 'invite again' } = {},
): string[] {
  const { code, link, expires } = invitation
  return [
    ...(code ? [`${command} ${bold(code)}`] : []),
    `${command} ${link}`,
    '',
    `The invite admits ${admits} and expires ${relative(expires)}. This peer must be online when it is used.`,
    ...codeReachLines(invitation, command),
    ...linkReachLines(invitation, again),
  ]
}

export const inviteRenderers: Renderers<keyof typeof inviteSpecs> = {
  invite: (invitation) => invitationLines(invitation, 'mesh join'),
  join: ({ room, name, settled, reach, openedLan }) => [
    told(`Joined ${bold(room.name)} as ${bold(name)}`, settled),
    ...(openedLan
      ? ['This peer now listens on the local network, where the inviter is. To end that: mesh net lan off']
      : []),
    ...(reach === 'machine' ? [dim(`Peers on other machines can dial this one only after ${OPEN_UP}.`)] : []),
  ],
}
