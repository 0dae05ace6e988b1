import { sha256 } from '../../src/log/crypto.ts'
import { accesses, files, GRADES, locks, type Place, type Subject } from '../../src/room/file-records.ts'
import { privateFolderOver } from '../../src/room/grants.ts'
import type { Body, Kind } from '../../src/room/performatives.ts'
import { EVERYONE, presentMembers } from '../../src/room/roles.ts'
import type { Speaker } from './utterances.ts'

/** So few that writes, locks and grants meet. */
const FILES = ['a/x', 'a/b/y', 'p/z']
const FOLDERS = ['a', 'a/b', 'p']

function placeAt({ view }: Speaker, path: string): Place {
  return { path, name: path, folder: privateFolderOver(view, path)?.private?.id }
}

const anyPlace = (speaker: Speaker) => placeAt(speaker, speaker.random.pick([...FILES, ...FOLDERS]))
const headsOf = ({ view }: Speaker, path: string) => view.get(files, path)?.heads.map(({ id }) => id) ?? []
const anyHash = ({ random }: Speaker) => sha256(String(random.between(0, 1e9)))

const anySubject = ({ view, random }: Speaker): Subject =>
  random.chance(0.6) ? { role: EVERYONE } : { member: random.pick(presentMembers(view)).id }

function anyAccess({ view, random }: Speaker, isPrivate = false) {
  const found = FOLDERS.flatMap((path) => view.get(accesses, path) ?? [])
  return random.pickIfAny(found.filter((access) => access.private || !isPrivate))
}

export const fileUtterances: {
  [K in Extract<Kind, `file.${string}`>]: (speaker: Speaker) => Body<K> | undefined
} = {
  'file.write': (speaker) => {
    const place = placeAt(speaker, speaker.random.pick(FILES))
    return {
      ...place,
      replaces: headsOf(speaker, place.path),
      content: { hash: anyHash(speaker), size: 1 },
      executable: false,
    }
  },
  'file.delete': (speaker) => {
    const place = placeAt(speaker, speaker.random.pick(FILES))
    return { ...place, files: [[place.path, headsOf(speaker, place.path)]] }
  },
  'file.lock': (speaker) => ({ ...anyPlace(speaker), leaseMs: speaker.random.between(100, 1500) }),
  'file.unlock': (speaker) => {
    const lock = speaker.random.pickIfAny(
      [...FILES, ...FOLDERS].flatMap((path) => speaker.view.get(locks, path) ?? []),
    )
    return lock && { ...placeAt(speaker, lock.path), lock: lock.id }
  },
  'file.request': (speaker) => ({ ...anyPlace(speaker), grade: 'write' }),
  'file.grant': (speaker) => {
    const path = speaker.random.pick(FOLDERS)
    return {
      path,
      name: path,
      subject: anySubject(speaker),
      grade: speaker.random.pick(GRADES),
      nameKey: anyHash(speaker),
    }
  },
  'file.revoke': (speaker) => {
    const access = anyAccess(speaker)
    return (
      access && { path: access.path, name: access.name, subject: speaker.random.pick(access.grants).subject }
    )
  },
  'file.keys': (speaker) => {
    const access = anyAccess(speaker, speaker.random.chance(0.6))
    return (
      access && {
        path: access.path,
        boxes: [{ secret: anyHash(speaker), needs: 'read', to: speaker.member.signer, box: 'sealed' }],
      }
    )
  },
}
