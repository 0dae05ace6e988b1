import { useLayoutEffect, useState } from 'preact/hooks'

export const VIEWS = ['board', 'needs', 'feed', 'files', 'people', 'plans'] as const
export type View = (typeof VIEWS)[number]

/** A place in the page, written `#/<room>/<view>/<subject>/<tab>`. */
export interface Route {
  readonly room?: string
  readonly view: View
  readonly subject?: string
  readonly tab?: string
}

/** No room's name can be this. */
const NO_ROOM = '-'
const TOKEN_KEY = 'token'

function decoded(part: string): string {
  try {
    return decodeURIComponent(part)
  } catch {
    return part
  }
}

function currentRoute(): Route {
  const [, room, view, subject, tab] = location.hash.split('/').map(decoded)
  return {
    room: room && room !== NO_ROOM ? room : undefined,
    view: VIEWS.find((known) => known === view) ?? 'board',
    subject: subject || undefined,
    tab,
  }
}

/** The address of a place, in the room that is shown unless it names another. */
export function hrefOf({ room = currentRoute().room ?? NO_ROOM, view, subject, tab }: Route): string {
  const parts = [room, view, subject, tab].filter((part) => part !== undefined)
  return `#/${parts.map(encodeURIComponent).join('/')}`
}

export function go(route: Route): void {
  location.hash = hrefOf(route)
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute)
  useLayoutEffect(() => {
    // A link pasted over this page brings a token, which may be another participant's.
    const look = () => (tokenInAddress() ? location.reload() : setRoute(currentRoute()))
    look()
    addEventListener('hashchange', look)
    return () => removeEventListener('hashchange', look)
  }, [])
  return route
}

const tokenInAddress = () => /^#([\w-]+)/.exec(location.hash)?.[1]

/**
 * Moves a link's token out of the address, so that what is copied or shown from there gives nothing away. A tab keeps
 * its own, and a new tab gets the latest.
 */
export function keepToken(): string {
  const given = tokenInAddress()
  if (given) {
    localStorage.setItem(TOKEN_KEY, given)
    history.replaceState(null, '', `/#${location.hash.slice(1 + given.length)}`)
  }
  const token = given ?? sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY) ?? ''
  sessionStorage.setItem(TOKEN_KEY, token)
  return token
}
