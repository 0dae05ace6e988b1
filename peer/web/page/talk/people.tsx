import type { MemberView, Status } from '../../../../src/api/results.ts'
import { useLive } from '../live.ts'
import { Heading } from '../parts/controls.tsx'
import { Banner, Hint, Pending, sentence } from '../parts/notices.tsx'
import { Badge, Command, Facts, Person, Prose, Provisional, Words } from '../parts/text.tsx'
import { When } from '../parts/time.tsx'

const CONDITIONS = { working: 'good', stuck: 'bad', gone: 'plain' } as const

export function People({ me, status }: { me: string; status: Status }) {
  const { data, error } = useLive('members', {})
  const peers = [...new Set(data?.members.map(({ peer }) => peer))]
  return (
    <div class="view">
      <Heading title="People and peers" />
      <div class="box figures">
        <Facts
          pairs={[
            ['Settled entries', status.settled.count.toLocaleString()],
            ['Provisional', status.pending.toLocaleString()],
            ['Voters', status.voters.join(', ')],
            ['Leader', status.leader ?? 'none in reach'],
          ]}
        />
      </div>
      {status.notes.map(({ code, message, remedy }) => (
        <Banner key={message} tone={code === 'one_voter' ? 'plain' : 'warn'} title={sentence(message)}>
          <Hint text={remedy} />
        </Banner>
      ))}
      {!data && <Pending error={error} />}
      {peers.map((name) => (
        <Peer key={name} name={name} me={me} status={status} members={data?.members ?? []} />
      ))}
      <p class="muted">
        Bring in a peer with <Command>mesh invite</Command> or an agent with{' '}
        <Command>mesh agent add builder</Command>
      </p>
    </div>
  )
}

function Peer(props: { name: string; me: string; status: Status; members: MemberView[] }) {
  const { name, me, status } = props
  const hosted = props.members.filter(({ peer }) => peer === name)
  const other = status.peers.find((peer) => peer.name === name)
  const [tone, reach] = !other
    ? ['good', 'this peer']
    : other.connected
      ? ['good', 'connected']
      : hosted.some(({ reachable }) => reachable)
        ? ['good', 'reached through another']
        : ['bad', 'out of reach']
  return (
    <section class="box" aria-label={`Peer ${name}`}>
      <div class="row">
        <h2>
          <Words text={name} />
          ’s peer
        </h2>
        {status.voters.includes(name) && <Badge tone="accent">voter</Badge>}
        {status.leader === name && <Badge tone="accent">leader</Badge>}
        <span class={`aside light ${tone}`}>{reach}</span>
      </div>
      <ul class="members">
        {hosted.map(({ id, name, roles, condition, since, note, settled }) => (
          <li key={id}>
            <div class="row">
              <Person name={name} />
              {name === me && <span class="muted">you</span>}
              {roles.map((role) => (
                <Badge key={role}>{role}</Badge>
              ))}
              <Provisional settled={settled} />
              {condition && since && (
                <span class="aside">
                  <Badge tone={CONDITIONS[condition]}>{condition}</Badge> <When time={since} />
                </span>
              )}
            </div>
            <Prose text={note} />
          </li>
        ))}
      </ul>
    </section>
  )
}
