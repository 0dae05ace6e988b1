import type { PageLink, pageSpecs } from '../../../src/api/specs/page.ts'
import { guestReach, reachOf } from '../../link-wording.ts'
import { bold, safe } from '../terminal.ts'
import type { Renderers } from './renderer.ts'

const otherLines = ({ reach, otherUrls }: PageLink) =>
  reach === 'network' && otherUrls.length > 0 ? ['At the other addresses of this machine:', ...otherUrls] : []

const forPrograms = () => []

export const pageRenderers: Renderers<keyof typeof pageSpecs | 'plan.guest'> = {
  ui: (link) =>
    link.url === null
      ? [`The links of ${link.stopped.join(' and ')} have ended, and nothing is served to them.`]
      : [
          link.url,
          '',
          `Whoever has this link acts as ${bold(safe(link.name))}, until: mesh ui --stop`,
          reachOf(link, 'For a phone on your network: mesh ui --listen 0.0.0.0:4781'),
          ...otherLines(link),
        ],
  'plan.guest': (link) => [
    link.url,
    '',
    `Send this to ${bold(safe(link.name))} alone: whoever joins by it first has that seat. This peer must be online when it is used.`,
    guestReach(link, safe(link.name)),
    ...otherLines(link),
  ],
  'page.overview': forPrograms,
  'page.board': forPrograms,
  'page.needs': forPrograms,
  'page.evidence': forPrograms,
  'page.text': forPrograms,
  'page.files': forPrograms,
}
