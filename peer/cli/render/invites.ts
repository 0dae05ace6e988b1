import type { Invitation, inviteSpecs } from '../../../src/api/specs/invites.ts'
import { isLoopback } from '../../../src/net/address.ts'
import { bold, counted, dim, indented, relative, told } from '../terminal.ts'
import { relayLine } from './network.ts'
import type { Renderers } from './renderer.ts'

const OPEN_UP = '`mesh net lan on` for the local network, or `mesh net relay add <address>` for anywhere'

function reachLines({ reach, addresses, relays }: Invitation): string[] {
  if (reach === 'machine') return [`It works on this machine only. Run ${OPEN_UP}, and invite again.`]
  const outward = addresses.filter((address) => !isLoopback(address))
  const places = [...relays.map((relay) => `relay ${relayLine(relay)}`), ...outward]
  return ['It works from wherever one of these can be reached:', ...indented(places)]
}

export const invitationLines = (invitation: Invitation, command: string) => [
  `${command} ${invitation.link}`,
  '',
  `It admits ${counted(invitation.uses, 'peer')} and expires ${relative(invitation.expires)}. This peer must be online when it is used.`,
  ...reachLines(invitation),
]

export const inviteRenderers: Renderers<keyof typeof inviteSpecs> = {
  invite: (invitation) => invitationLines(invitation, 'mesh join'),
  join: ({ room, name, settled, reach }) => [
    told(`Joined ${bold(room.name)} as ${bold(name)}`, settled),
    ...(reach === 'machine' ? [dim(`Peers on other machines can dial this one only after ${OPEN_UP}.`)] : []),
  ],
}
