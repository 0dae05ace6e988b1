import { fstatSync, mkdirSync, statSync, type BigIntStats } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { MeshError } from '../errors.ts'
import { signerFromSeed, type Signer } from '../log/crypto.ts'
import { entryId, type RoomId } from '../log/ids.ts'
import { identityOf, PRIVATE_FOLDER, readIfThere, replaceFile } from './files.ts'
import { DISK_FORMAT } from './format.ts'
import { lockHome } from './home-lock.ts'
import { Keyring, newSeed, readSeed, writeSeed } from './keyring.ts'
import { IN_HOME, makeHomeFolder } from './paths.ts'

export const settings = z.object({
  format: z.literal(DISK_FORMAT),
  /** The first is the default. */
  participants: z.array(z.string()),
  /** With each room its first entry, in base64: from that alone the other peers can fill a lost store again. */
  rooms: z.array(
    z.object({
      id: entryId,
      name: z.string(),
      plan: z.optional(z.boolean()),
      founding: z.optional(z.base64()),
    }),
  ),
  current: z.optional(entryId),
  /** The port on loopback, kept so that peers find this one again, and the addresses that the user added. */
  port: z.int(),
  listen: z.array(z.string()),
  paused: z.boolean(),
  relays: z.array(z.string()),
  /** Those of the relays that came with a link, each with the rooms whose links had it. */
  lentRelays: z.record(z.string(), z.array(entryId)),
  lan: z.boolean(),
  /** Whether peers may be reached other than through a relay. */
  direct: z.boolean(),
  /** Where editors connect, once any has been told to. */
  livePort: z.optional(z.int()),
})
export type Settings = z.infer<typeof settings>

/** For settings that the file leaves out. What a home holds has no default: without it the file is damaged. */
const DEFAULTS = {
  port: 0,
  listen: [],
  paused: false,
  relays: [],
  lentRelays: {},
  lan: false,
  direct: true,
}
const UNSET: Settings = { format: DISK_FORMAT, participants: [], rooms: [], ...DEFAULTS }

const stampOf = (stat: BigIntStats) => `${identityOf(stat)}\n`

/** A peer's folder: its settings, its keys and its rooms' stores. One process at a time has it open. */
export class Home {
  readonly keyring: Keyring
  readonly seed: Uint8Array
  readonly key: Signer
  /** Its files are not the ones that it last ran on: it was copied, restored or moved to another disk. */
  readonly isCopy: boolean

  private constructor(
    readonly path: string,
    public settings: Settings,
    private readonly unlock: () => Promise<void>,
  ) {
    this.keyring = new Keyring(join(path, IN_HOME.keys))
    mkdirSync(join(path, IN_HOME.rooms), { recursive: true, mode: PRIVATE_FOLDER })
    this.seed = this.peerSeed()
    this.key = signerFromSeed(this.seed)
    const stamp = join(path, IN_HOME.stamp)
    const recorded = readIfThere(stamp)
    this.isCopy =
      recorded === undefined
        ? settings.rooms.length > 0
        : recorded !== stampOf(statSync(stamp, { bigint: true }))
  }

  static async open(path: string): Promise<Home> {
    makeHomeFolder(path)
    readSettings(path)
    const unlock = await lockHome(path)
    try {
      return new Home(path, readSettings(path), unlock)
    } catch (error) {
      await unlock()
      throw error
    }
  }

  change(changes: Partial<Settings>): void {
    const changed = { ...this.settings, ...changes }
    replaceFile(join(this.path, IN_HOME.settings), `${JSON.stringify(changed, null, 2)}\n`)
    this.settings = changed
  }

  roomPath(room: RoomId): string {
    return join(this.path, IN_HOME.rooms, room)
  }

  /** A new file that names its own inode and time of birth, neither of which a copy or a restore can keep. */
  stamp(): void {
    replaceFile(join(this.path, IN_HOME.stamp), (file) => stampOf(fstatSync(file, { bigint: true })))
  }

  async close(): Promise<void> {
    await this.unlock()
  }

  private peerSeed(): Uint8Array {
    const path = join(this.path, IN_HOME.peerKey)
    const stored = readSeed(path)
    if (stored) return stored
    if (this.settings.rooms.length > 0)
      throw new MeshError(
        'key_missing',
        `${path} is gone`,
        'Put it back from a backup, or make a new home and join again.',
      )
    const seed = newSeed()
    writeSeed(path, seed)
    return seed
  }
}

function readSettings(home: string): Settings {
  const path = join(home, IN_HOME.settings)
  const text = readIfThere(path)
  if (text === undefined) return UNSET
  const damaged = (cause: string) =>
    new MeshError(
      'disk',
      `${path} is damaged: ${cause}`,
      'Undo any edit to it, or put it back from a backup.',
    )
  let stored: object
  try {
    stored = { ...DEFAULTS, ...(JSON.parse(text) as object) }
  } catch (error) {
    throw damaged((error as Error).message)
  }
  if (z.validate(settings, stored)) return stored
  throw damaged(`"${settings.safeParse(stored).error?.issues[0]?.path.join('.')}" is missing or wrong`)
}
