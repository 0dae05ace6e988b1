import { join } from 'node:path'
import * as z from 'zod/mini'
import { MeshError } from '../errors.ts'
import { DAY_MS, MAX_CODE_GUESSES, MAX_CODE_TRIES } from '../limits.ts'
import { count, entryId } from '../log/ids.ts'
import { readIfThere, replaceFile } from './files.ts'
import { IN_HOME } from './paths.ts'

/** An expired code is still answered for this long, so that its joiner learns what became of it. */
const AFTERLIFE_MS = DAY_MS
const MAX_TRIED = 1024

const madeCode = z.object({
  code: z.string(),
  room: entryId,
  secret: z.string(),
  expiresMs: count,
  guesses: count,
})
export const pages = z.object({ made: z.array(madeCode), tried: z.array(z.string()) })
export type MadeCode = z.infer<typeof madeCode>

/** The codes that a home has made and tried. A handshake is counted on disk before it is sent, and refunded if it succeeds. */
export class CodeBook {
  private readonly path: string
  private readonly pages: z.infer<typeof pages>
  private readonly undecided = new Map<Promise<boolean>, MadeCode>()

  constructor(home: string) {
    this.path = join(home, IN_HOME.codes)
    this.pages = read(this.path)
  }

  /** Oldest first. */
  get made(): MadeCode[] {
    return this.pages.made.filter(({ expiresMs }) => Date.now() < expiresMs + AFTERLIFE_MS)
  }

  add(made: MadeCode, replaced?: MadeCode): void {
    this.pages.made = [...this.made.filter((other) => other !== replaced), made]
    this.save()
  }

  isBurnt(made: MadeCode): boolean {
    return made.guesses - this.undecidedAt(made).length >= MAX_CODE_GUESSES
  }

  /** Runs an inviter's handshake and gives its result, or `undefined` if the code is burnt. */
  async countGuess(made: MadeCode, handshake: () => Promise<boolean>): Promise<boolean | undefined> {
    // Those under way may yet be refunded, as when a dozen people type the right code at once.
    while (made.guesses >= MAX_CODE_GUESSES) {
      if (this.isBurnt(made)) return undefined
      await Promise.race(this.undecidedAt(made)).catch(() => undefined)
    }
    made.guesses++
    this.save()
    const outcome: Promise<boolean> = handshake()
      .then((isRight) => {
        if (!isRight) return false
        made.guesses--
        this.save()
        return true
      })
      .finally(() => this.undecided.delete(outcome))
    this.undecided.set(outcome, made)
    return outcome
  }

  /** Whether a joiner may run one more handshake with a code. A false inviter tests one password with each. */
  countTry(code: string): boolean {
    const { tried } = this.pages
    if (tried.filter((other) => other === code).length >= MAX_CODE_TRIES) return false
    this.pages.tried = [...tried, code].slice(-MAX_TRIED)
    this.save()
    return true
  }

  refundTry(code: string): void {
    const at = this.pages.tried.lastIndexOf(code)
    this.pages.tried = this.pages.tried.filter((_, index) => index !== at)
    this.save()
  }

  private undecidedAt(made: MadeCode): Promise<boolean>[] {
    return [...this.undecided].filter(([, other]) => other === made).map(([outcome]) => outcome)
  }

  private save(): void {
    replaceFile(this.path, `${JSON.stringify(this.pages)}\n`)
  }
}

function read(path: string): z.infer<typeof pages> {
  const text = readIfThere(path)
  try {
    return text === undefined ? { made: [], tried: [] } : pages.parse(JSON.parse(text))
  } catch {
    throw new MeshError(
      'disk',
      `${path} is damaged`,
      'Delete it. That ends the codes made so far, and their links go on working.',
    )
  }
}
