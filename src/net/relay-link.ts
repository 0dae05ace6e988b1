import { setMaxListeners } from 'node:events'
import { MeshError } from '../errors.ts'
import { SECOND_MS } from '../limits.ts'
import { relayUnreachable } from './relay-faults.ts'
import type { RelaySession } from './relay-session.ts'

const FIRST_RETRY_MS = 250
const LAST_RETRY_MS = 2 * SECOND_MS
/** A relay that said no is unlikely to change its mind within seconds. */
const REFUSED_RETRY_MS = 6 * SECOND_MS

export interface RelayState {
  readonly address: string
  readonly isUp: boolean
  readonly fault?: MeshError
}

/** Keeps a session with one relay, through its restarts and this machine's changes of network. */
export class RelayLink implements RelayState {
  fault?: MeshError
  session?: RelaySession
  private attempt?: Promise<RelaySession>
  private retryMs = FIRST_RETRY_MS
  private timer?: NodeJS.Timeout
  private readonly stopping = new AbortController()

  constructor(
    readonly address: string,
    private readonly open: (stopped: AbortSignal) => Promise<RelaySession>,
    private readonly onUp: () => void,
  ) {
    setMaxListeners(0, this.stopping.signal)
    this.retry()
  }

  get isUp(): boolean {
    return this.session?.isOpen === true
  }

  /** The session, or the outcome of trying for one now. */
  async ready(): Promise<RelaySession> {
    if (this.session?.isOpen) return this.session
    return (this.attempt ??= this.connect().finally(() => (this.attempt = undefined)))
  }

  stop(): void {
    this.stopping.abort()
    clearTimeout(this.timer)
  }

  private retry(): void {
    this.ready().catch(() => undefined)
  }

  private async connect(): Promise<RelaySession> {
    clearTimeout(this.timer)
    const { signal } = this.stopping
    try {
      const session = await this.open(signal)
      const sinceMs = performance.now()
      if (!session.isOpen) throw relayUnreachable(this.address, 'it hung up')
      session.connection.addEventListener('close', () => {
        if (performance.now() - sinceMs > LAST_RETRY_MS) this.retryMs = FIRST_RETRY_MS
        this.retryLater(relayUnreachable(this.address, 'the connection was lost'))
      })
      this.session = session
      this.fault = undefined
      if (!signal.aborted) this.onUp()
      return session
    } catch (error) {
      const fault = error instanceof MeshError ? error : relayUnreachable(this.address, String(error))
      this.retryLater(fault)
      throw fault
    }
  }

  /** At random within the delay, so that the peers of a relay that restarts do not all come at once. */
  private retryLater(fault: MeshError): void {
    this.fault = fault
    clearTimeout(this.timer)
    if (this.stopping.signal.aborted) return
    const delayMs = fault.code === 'relay_refused' ? REFUSED_RETRY_MS : this.retryMs
    this.timer = setTimeout(() => this.retry(), delayMs * (0.5 + Math.random() / 2))
    this.retryMs = Math.min(2 * this.retryMs, LAST_RETRY_MS)
  }
}
