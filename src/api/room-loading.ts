import { promisify } from 'node:util'
import { intact } from '../damage.ts'
import type { Pin } from '../engine/chain.ts'
import { decodeFounding, plant, rewind } from '../engine/setup.ts'
import { present } from '../invariant.ts'
import type { Entry } from '../log/entry.ts'
import { asBuffer, type RoomId } from '../log/ids.ts'
import type { Home } from '../store/home.ts'
import { RoomStore } from '../store/room-store.ts'
import type { OpenRoom } from './open-room.ts'

/** A change to a store that no engine has open. */
export type Preparation = (store: RoomStore) => Promise<void>
export type Loaded = Awaited<ReturnType<typeof load>>

const onStore = (step: (done: (error?: Error) => void) => void) => promisify(step)()

/** A room's store, with the rows that its engine starts from. */
export async function load(home: Home, id: RoomId, first?: Preparation, isNew = false) {
  const store = await RoomStore.open(home.roomPath(id), isNew)
  try {
    await first?.(store)
    return { id, store, resident: await store.load() }
  } catch (error) {
    await store.close()
    throw error
  }
}

export const planting =
  (founding: Entry, pin?: Pin): Preparation =>
  (store) =>
    onStore((done) => plant(store, founding, pin, done))

export const rewinding =
  (shared: number, pin: Pin): Preparation =>
  async (store) => {
    const resident = await store.load()
    await onStore((done) => rewind(store, resident, shared, pin, done))
  }

export const foundingText = ({ id, engine }: OpenRoom) =>
  asBuffer(present(engine.replica.ledger.find(id), 'the first entry').entry.bytes).toString('base64')

/** Gives its first entry to each open room that the settings list without one. */
export function keepFoundings(home: Home, open: readonly OpenRoom[]): void {
  const rooms = home.settings.rooms.map((listed) => {
    const room = listed.founding === undefined && open.find(({ id }) => id === listed.id)
    return room ? { ...listed, founding: foundingText(room) } : listed
  })
  if (rooms.some((room, at) => room !== home.settings.rooms[at])) home.change({ rooms })
}

/** For a store in place of a lost one. The peer's votes were in that, so it casts no more. */
export function replanting(home: Home, id: RoomId, first: Preparation): Preparation {
  const stored = home.settings.rooms.find((room) => room.id === id)?.founding ?? ''
  const founding = decodeFounding(Buffer.from(stored, 'base64'))
  const plantAnew = planting(intact(founding, "the room's first entry in home.json"))
  return async (store) => {
    await first(store)
    await store.doubtVotes()
    await plantAnew(store)
  }
}
