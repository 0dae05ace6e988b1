import { useEffect, useMemo } from 'preact/hooks'
import type { Output } from '../../../src/api/operations.ts'
import type { Connection } from './connection.ts'
import { Files } from './files/files.tsx'
import { Session, SessionContext, useLoaded, useStanding } from './live.ts'
import { Navigation, TITLES } from './navigation.tsx'
import { lazy } from './parts/lazy.tsx'
import { Banner, Empty, Pending, Toasts } from './parts/notices.tsx'
import { Command } from './parts/text.tsx'
import { setRoomClock } from './parts/time.tsx'
import { hrefOf, useRoute, type Route } from './route.ts'
import { Feed } from './talk/feed.tsx'
import { Needs } from './talk/needs.tsx'
import { People } from './talk/people.tsx'
import { Board } from './tasks/board.tsx'

type Overview = Output<'page.overview'>

const Plans = lazy(async () => (await import('./plan/plans.tsx')).Plans)

export function App({ connection }: { connection: Connection }) {
  const route = useRoute()
  const standing = useStanding(connection)
  const session = useMemo(() => new Session(connection, route.room), [connection, route.room])
  if (standing === 'ended')
    return (
      <main class="alone">
        <Empty icon="lock" title="This page needs a link that works">
          The link is incomplete or has been ended. Get a new one with <Command>mesh ui</Command>
        </Empty>
      </main>
    )
  return (
    <SessionContext.Provider value={session}>
      <Frame key={route.room} route={route} isLost={standing === 'lost'} />
      <Toasts />
    </SessionContext.Provider>
  )
}

async function loadOverview(session: Session): Promise<Overview> {
  const overview = await session.call('page.overview', {})
  setRoomClock(overview.nowMs)
  return overview
}

function Frame({ route, isLost }: { route: Route; isLost: boolean }) {
  const { data: overview, error } = useLoaded(loadOverview, '')
  const status = overview?.status
  useEffect(() => {
    const count = overview?.needs ? `(${overview.needs}) ` : ''
    document.title = `${count}${TITLES[route.view]} · ${status?.room ?? 'meshlog'}`
    // From here on the page stays in this room, whichever the command line goes on to use.
    if (status && !route.room) location.replace(hrefOf({ ...route, room: status.room }))
  }, [overview, route])

  return (
    <div class="frame">
      <Navigation route={route} overview={overview} isLost={isLost} />
      <main key={route.view}>
        {isLost ? (
          <Banner tone="bad" title="The daemon is not answering.">
            What you see may be out of date. The page goes on by itself once it is back, as after{' '}
            <Command>meshl start</Command>
          </Banner>
        ) : (
          status?.canSettle === false &&
          route.view !== 'plans' && (
            <Banner tone="warn" title="This peer cannot settle now.">
              What is written stays provisional. <a href={hrefOf({ view: 'people' })}>See why</a>
            </Banner>
          )
        )}
        {overview ? <Shown route={route} overview={overview} /> : <Pending error={error} />}
        {error && route.room && (
          <p class="centred">
            <a href="#/">Go to the room in use</a>
          </p>
        )}
      </main>
    </div>
  )
}

function Shown({ route, overview: { status, name } }: { route: Route; overview: Overview }) {
  if (route.view === 'plans') return <Plans id={route.subject} />
  if (route.view === 'needs') return <Needs />
  if (!status)
    return (
      <Empty icon="people" title="This home is in no room yet">
        Found one with <Command>mesh room create team</Command> or join one with{' '}
        <Command>mesh join &lt;link&gt;</Command>. <a href={hrefOf({ view: 'plans' })}>Plans</a> need no room.
      </Empty>
    )
  switch (route.view) {
    case 'board':
      return <Board me={name} opened={route.subject} />
    case 'feed':
      return <Feed />
    case 'files':
      return <Files me={name} path={route.subject ?? ''} tab={route.tab} />
    case 'people':
      return <People me={name} status={status} />
  }
}
