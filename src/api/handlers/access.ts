import { MeshError } from '../../errors.ts'
import { caseless, pathFrom, shown } from '../../files/path.ts'
import { DEFAULT_LEASE_MS } from '../../limits.ts'
import { compareText } from '../../log/ids.ts'
import {
  accesses,
  locks,
  ROOT,
  type Access,
  type Grade,
  type Place,
  type Subject,
} from '../../room/file-records.ts'
import { accessAt, gradeOf, isAtLeast } from '../../room/grants.ts'
import { EVERYONE, presentMembers } from '../../room/roles.ts'
import type { Call, Handlers } from '../call.ts'
import { audienceNamed } from '../lookup.ts'
import { subjectName } from '../views/entries.ts'
import { lockView } from '../views/files.ts'
import { outcome, receiptOf, submit, write } from '../write.ts'

function subjectNamed({ view }: Call, typed: string): Subject {
  const { members, roles } = audienceNamed(view, [typed])
  return members[0] ? { member: members[0] } : { role: roles[0] as string }
}

/** A grant is public, so a path inside a private folder is cut short there, where the fold refuses it by its folder alone. */
function publicPlace({ tree }: Call, name: string): Pick<Place, 'path' | 'name'> {
  const folder = tree.privateFolderOver({ path: caseless(name) })
  return folder ? { path: `${folder.path}/_`.replace(/^\//, ''), name: '' } : { path: caseless(name), name }
}

function whoCanWhat({ view, room }: Call, name: string) {
  const path = caseless(name)
  const access: Record<Grade, string[]> = { none: [], see: [], read: [], write: [] }
  for (const member of presentMembers(view)) access[gradeOf(view, member, path, room.nowMs)].push(member.name)
  return { path: shown(name), private: accessAt(view, path)?.private !== undefined, access }
}

export const accessHandlers: Handlers<`fs.${'lock' | 'unlock' | 'request' | 'grant' | 'revoke' | 'grants'}`> =
  {
    async 'fs.lock'(input, call) {
      const { tree } = call
      const name = pathFrom(input.path)
      await call.peer.connectivity.triedFor(call.room)
      const place = tree.locate(name, 'write')
      const receipt = await write(call, input, () => ({
        kind: 'file.lock',
        body: { ...tree.named(place, name), leaseMs: input.lease ?? DEFAULT_LEASE_MS },
      }))
      const lock = call.view.get(locks, place.path)
      if (lock?.holder === call.me.id) return { ...receipt, lock: lockView(tree, name, lock) }
      throw new MeshError(
        'lease_expired',
        `the lock was recorded, but its lease on ${shown(name)} has ended`,
        'Take it again with: mesh fs lock <path>',
        receipt,
      )
    },

    'fs.unlock': (input, call) =>
      write(call, input, () => {
        const name = pathFrom(input.path)
        const place = call.tree.locate(
          name,
          call.tree.privateFolderOver({ path: caseless(name) }) ? 'see' : 'none',
        )
        const lock = call.view.get(locks, place.path)
        // Ending another's lock is an owner's act.
        if (lock && lock.holder !== call.me.id)
          call.actAsOwner(input, `someone else has the lock on ${shown(name)}`)
        return { kind: 'file.unlock', body: { ...place, lock: lock?.id } }
      }),

    'fs.request': (input, call) =>
      write(call, input, () => {
        const { tree } = call
        const name = pathFrom(input.path)
        const folder = tree.privateFolderOver({ path: caseless(name) })
        // Whoever cannot see into a folder can only ask for the folder.
        const place =
          folder && !isAtLeast(tree.gradeAt(folder.path), 'see')
            ? { path: folder.path, name: folder.name }
            : tree.named(tree.locate(name, 'none'), name)
        return { kind: 'file.request', body: { ...place, grade: input.grade ?? 'write', text: input.body } }
      }),

    async 'fs.grant'(input, call) {
      const { grade } = input
      const name = pathFrom(input.path)
      const entry = submit(call, input, () => {
        const place = publicPlace(call, name)
        const needsKey = !isAtLeast(grade, 'read') && !accessAt(call.view, place.path)?.private
        const nameKey = needsKey
          ? call.tree.share.vault.create({ folder: place.path, needs: 'see' }).id
          : undefined
        return {
          kind: 'file.grant',
          body: { ...place, subject: subjectNamed(call, input.subject), grade, nameKey },
          holdBack: true,
        }
      })
      if (input.subject.replace(/^@/, '') === EVERYONE)
        call.tree.intend(caseless(name), !isAtLeast(grade, 'read'))
      return { ...receiptOf(await outcome(call, input, entry)), ...whoCanWhat(call, name) }
    },

    async 'fs.revoke'(input, call) {
      const name = pathFrom(input.path)
      const receipt = await write(call, input, () => ({
        kind: 'file.revoke',
        body: { ...publicPlace(call, name), subject: subjectNamed(call, input.subject) },
      }))
      return { ...receipt, ...whoCanWhat(call, name) }
    },

    'fs.grants'(_, { view, room }) {
      const all = new Set([accessAt(view, ROOT) as Access, ...view.live(accesses)])
      const grants = [...all]
        .sort((a, b) => compareText(a.path, b.path))
        .flatMap((access) => {
          const settled = accessAt(room.settled, access.path)?.grants.map((grant) => JSON.stringify(grant))
          return access.grants.map((grant) => ({
            subject: subjectName(view, grant.subject),
            path: shown(caseless(access.name) === access.path ? access.name : access.path),
            grade: grant.grade,
            private: access.private !== undefined,
            settled: settled?.includes(JSON.stringify(grant)) ?? false,
          }))
        })
      return { grants }
    },
  }
