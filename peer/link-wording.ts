import type { PageLink } from '../src/api/specs/page.ts'

/** Where a link to a page can be opened from. `further` says how to go beyond this machine. */
export function reachOf({ url, otherUrls, reach }: PageLink, further: string): string {
  const { host } = new URL(url)
  switch (reach) {
    case 'machine':
      return `It opens on this machine only. ${further}`
    case 'network':
      return `It opens from any machine that can reach ${host}, over plain http: use it on a network that you trust.`
    case 'proxy':
      return `It opens from wherever ${host} can be reached, once that forwards to ${new URL(otherUrls[0] ?? url).host}.`
  }
}

export const guestReach = (link: PageLink, name: string) =>
  reachOf(
    link,
    `For your network, run \`mesh plan guest ${name} --listen 0.0.0.0:4782\`. For anywhere, point an https tunnel at it and give \`--url <its address>\`.`,
  )
