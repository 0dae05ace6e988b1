import { LengthPrefixedDecoder } from '@libp2p/utils'
import { MAX_FRAME_BYTES, MAX_FRAME_ITEMS, MAX_UNSENT_BYTES } from '../limits.ts'
import { asBuffer } from '../log/ids.ts'

export const LENGTH_BYTES = 4
/** After so much work for one connection, the disk and all other connections have their turn. */
const TURN_MS = 2

type Piece = Parameters<LengthPrefixedDecoder['decode']>[0]

export interface Taker {
  onFrame(frame: Uint8Array): void
  /** What waited for its turn has been dealt with. */
  onCaughtUp(): void
  onFault(): void
}

/** Cuts what one connection sends into frames, and hands them on in turns, so that no sender can hold up the rest. */
export class Intake {
  /** The caller owes not inviting more meanwhile. */
  isBehind = false
  /** Received, and not yet handed on. */
  heldBytes = 0
  private readonly decoder = new LengthPrefixedDecoder({
    maxBufferSize: MAX_FRAME_BYTES + MAX_UNSENT_BYTES,
    maxDataLength: MAX_FRAME_BYTES,
    encodingLength: () => LENGTH_BYTES,
    // It is asked again after every frame, and would otherwise throw to say that no length has come.
    lengthDecoder: (data) =>
      data.byteLength < LENGTH_BYTES ? 0 : asBuffer(data.subarray(0, LENGTH_BYTES)).readUInt32BE(),
  })
  private pieces: Piece[] = []
  private frames?: Iterator<Piece>
  private spentMs = 0
  private isStopped = false

  constructor(private readonly taker: Taker) {}

  push(piece: Piece): void {
    this.heldBytes += piece.byteLength
    // The sender's window bounds the bytes that wait, but not into how many pieces it cuts them.
    if (this.pieces.push(piece) > MAX_FRAME_ITEMS) this.taker.onFault()
    else if (!this.isBehind) this.work()
  }

  stop(): void {
    this.isStopped = true
    this.pieces = []
  }

  private work(): void {
    while (!this.isStopped && this.spentMs < TURN_MS) {
      const startMs = performance.now()
      const frame = this.next()
      if (!frame) return
      this.heldBytes -= LENGTH_BYTES + frame.length
      this.taker.onFrame(frame)
      this.spentMs += performance.now() - startMs
    }
    this.isBehind = !this.isStopped
    if (this.isBehind) setImmediate(() => this.resume())
  }

  private resume(): void {
    this.isBehind = false
    this.spentMs = 0
    this.work()
    if (!this.isBehind && !this.isStopped) this.taker.onCaughtUp()
  }

  private next(): Uint8Array | undefined {
    try {
      for (;;) {
        const next = (this.frames ??= this.framesIn(this.pieces.splice(0))).next()
        if (!next.done) return next.value.subarray()
        this.frames = undefined
        if (this.pieces.length === 0) return undefined
      }
    } catch {
      this.taker.onFault()
      return undefined
    }
  }

  private *framesIn(pieces: Piece[]): Generator<Piece> {
    for (const piece of pieces) yield* this.decoder.decode(piece)
  }
}
