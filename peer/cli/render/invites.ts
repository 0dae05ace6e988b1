import type { Invitation, inviteSpecs } from '../../../src/api/specs/invites.ts'
import { bold, counted, dim, relative, told } from '../terminal.ts'
import type { Renderers } from './renderer.ts'

const OPEN_UP = 'mesh net listen 0.0.0.0:4780'

export const invitationLines = ({ link, expires, uses, reach, addresses }: Invitation, command: string) => [
  `${command} ${link}`,
  '',
  `It admits ${counted(uses, 'peer')} and expires ${relative(expires)}. This peer must be online when it is used.`,
  reach === 'machine'
    ? `It works on this machine only. To reach further, run \`${OPEN_UP}\` and invite again.`
    : `It works from wherever one of these can be reached: ${addresses.join(' ')}`,
]

export const inviteRenderers: Renderers<keyof typeof inviteSpecs> = {
  invite: (invitation) => invitationLines(invitation, 'mesh join'),
  join: ({ room, name, settled, reach }) => [
    told(`Joined ${bold(room.name)} as ${bold(name)}`, settled),
    ...(reach === 'machine' ? [dim(`Peers on other machines can dial this one only after: ${OPEN_UP}`)] : []),
  ],
}
