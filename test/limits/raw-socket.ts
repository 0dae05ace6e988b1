import { connect } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Reply } from '../../src/api/socket.ts'
import { IN_HOME } from '../../src/store/paths.ts'

/** Writes to a daemon's socket as a client of one's own might. Gives the first answer, or nothing if it hangs up. */
export async function answerTo(home: string, request: string | Uint8Array): Promise<Reply | undefined> {
  const socket = connect(join(home, IN_HOME.socket))
  const answer = new Promise<Reply | undefined>((resolve) => {
    createInterface({ input: socket })
      .on('line', (line) => {
        const reply = JSON.parse(line) as Reply
        if (!('items' in reply)) resolve(reply)
      })
      .on('error', () => undefined)
    socket.on('close', () => resolve(undefined))
  })
  socket.write(request)
  return answer.finally(() => socket.destroy())
}
