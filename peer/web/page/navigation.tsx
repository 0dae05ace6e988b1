import type { Output } from '../../../src/api/operations.ts'
import { Icon } from './parts/icon.tsx'
import { Avatar } from './parts/text.tsx'
import { go, hrefOf, VIEWS, type Route, type View } from './route.ts'

export const TITLES: Record<View, string> = {
  board: 'Board',
  needs: 'Needs me',
  feed: 'Feed',
  files: 'Files',
  people: 'People',
  plans: 'Plans',
}

type Overview = Output<'page.overview'>

function settling({ status }: Overview, isLost: boolean): [tone: string, words: string] {
  if (isLost) return ['bad', 'No daemon']
  if (!status) return ['plain', 'No room']
  if (status.catchingUpTo !== null) return ['warn', 'Catching up']
  if (status.pending > 0) return ['warn', `${status.pending.toLocaleString()} provisional`]
  return status.canSettle ? ['good', 'All settled'] : ['warn', 'Cut off']
}

const Count = ({ of }: { of?: number }) => (of ? <b class="count">{of > 99 ? '99+' : of}</b> : null)

export function Navigation(props: { route: Route; overview?: Overview; isLost: boolean }) {
  const { route, overview, isLost } = props
  const [tone, words] = overview ? settling(overview, isLost) : []
  return (
    <header class="side">
      <div class="brand">
        <img src="/icon.svg" alt="meshlog" width="28" height="28" />
        {overview && overview.rooms.length > 1 ? (
          <select
            aria-label="Room"
            value={overview.status?.room}
            onChange={({ currentTarget }) => go({ room: currentTarget.value, view: route.view })}
          >
            {overview.rooms.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        ) : (
          <strong>{overview?.status?.room ?? 'meshlog'}</strong>
        )}
      </div>
      <nav aria-label="Views">
        {VIEWS.map((view) => (
          <a key={view} href={hrefOf({ view })} aria-current={view === route.view ? 'page' : undefined}>
            <Icon name={view} />
            <span>{TITLES[view]}</span>
            {view === 'needs' && <Count of={overview?.needs} />}
          </a>
        ))}
      </nav>
      {overview && (
        <div class="self">
          <a class={`light ${tone}`} href={hrefOf({ view: 'people' })}>
            {words}
          </a>
          <span class="person" title="This page acts as this participant">
            <Avatar name={overview.name} />
            <span>{overview.name}</span>
          </span>
        </div>
      )}
    </header>
  )
}
