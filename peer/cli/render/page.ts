import type { PageLink, pageSpecs } from '../../../src/api/specs/page.ts'
import { bold, safe } from '../terminal.ts'
import type { Renderers } from './renderer.ts'

/** A link, and where it can be reached from. */
function linkLines({ url, otherUrls, reach }: PageLink, about: string, further: string): string[] {
  const where = {
    machine: `It opens on this machine only. ${further}`,
    network: `It opens from any machine that can reach ${new URL(url).host}, over plain http: use it on a network that you trust.`,
    proxy: `It opens from wherever ${new URL(url).host} can be reached, once that forwards to ${new URL(otherUrls[0] ?? url).host}.`,
  }
  const others = reach === 'network' && otherUrls.length > 0 ? ['At other addresses:', ...otherUrls] : []
  return [url, '', about, where[reach], ...others]
}

const forPrograms = () => []

export const pageRenderers: Renderers<keyof typeof pageSpecs> = {
  ui: (link) =>
    link.url === null
      ? ['The page is no longer served, and its links have ended.']
      : linkLines(
          link,
          `Whoever has this link acts as ${bold(safe(link.name))}, until: mesh ui --stop`,
          'For a phone on your network: mesh ui --listen 0.0.0.0:4781',
        ),
  'page.overview': forPrograms,
  'page.board': forPrograms,
  'page.needs': forPrograms,
  'page.evidence': forPrograms,
  'page.text': forPrograms,
}
