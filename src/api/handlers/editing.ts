import { randomBytes } from 'node:crypto'
import { MeshError } from '../../errors.ts'
import { pathFrom } from '../../files/path.ts'
import { MAX_TEXT_BYTES } from '../../limits.ts'
import { sha256 } from '../../log/crypto.ts'
import type { Call, Handlers } from '../call.ts'
import type { LiveFile } from '../share/live-file.ts'
import { ticketKey, type Ticket } from '../share/live-door.ts'
import { checkRoomForFile } from '../share/lookup.ts'

export async function withLiveFile<T>(
  call: Call,
  path: string,
  use: (file: LiveFile) => T | Promise<T>,
): Promise<T> {
  const { tree, me } = call
  const name = pathFrom(path)
  const place = tree.locate(name, 'read')
  if (!tree.find(place)) checkRoomForFile(tree, place.path, name, tree.isFolder(place))
  await call.peer.connectivity.triedFor(call.room)
  const live = await tree.share.liveFiles()
  const file = await live.acquire(me.id, name)
  try {
    return await use(file)
  } finally {
    live.release(file)
  }
}

export const editingHandlers: Handlers<`fs.${'live' | 'open' | 'save'}`> = {
  'fs.live': (input, call) =>
    withLiveFile(call, input.path, async (file) => {
      const { room, me } = call
      const { TEXT_NAME } = await import('../../files/document.ts')
      // The same address each time, so that an editor finds its way back after a restart.
      const asked = `live/${sha256(`${me.id}/${file.place.path}`)}`
      const token = room.recall<string>(asked) ?? randomBytes(16).toString('base64url')
      room.remember(asked, token)
      room.remember(ticketKey(token), { member: me.id, name: file.name } satisfies Ticket)
      const port = await call.peer.liveDoor.open()
      return {
        url: `ws://127.0.0.1:${port}/${token}`,
        doc: sha256(token).slice(0, 16),
        text: TEXT_NAME,
        readOnly: !file.mayEdit(me.id),
      }
    }),

  'fs.open': (input, call) =>
    withLiveFile(call, input.path, async (file) => {
      const { stateOfDocument, textIn } = await import('../../files/document.ts')
      call.tree.checkWritable(file.name)
      return {
        path: file.name,
        text: textIn(file.document),
        state: Buffer.from(stateOfDocument(file.document)).toString('base64'),
      }
    }),

  // An editor's buffer is a document of its own, which does not see what others type meanwhile. So its changes are
  // worked out against that, and then merged like anyone's.
  'fs.save': ({ path, state, lines }, call) =>
    withLiveFile(call, path, async (file) => {
      const { applyUpdate, documentFrom, editTo, stateOfDocument } = await import('../../files/document.ts')
      const buffer = documentFrom(Buffer.from(state, 'base64'))
      const text = lines.join('')
      if (!buffer)
        throw new MeshError(
          'bad_input',
          'that is not the state of a document',
          'Pass on what fs.open or the last fs.save gave.',
        )
      if (Buffer.byteLength(text) > MAX_TEXT_BYTES)
        throw new MeshError(
          'too_large',
          `a live text holds at most ${MAX_TEXT_BYTES / 2 ** 20} MiB`,
          'Share it with: mesh fs put',
        )
      call.tree.checkWritable(file.name)
      editTo(buffer, text, state)
      const edited = stateOfDocument(buffer)
      applyUpdate(file.document, edited, { member: call.me.id })
      const entry = await file.save()
      await call.room.synced()
      return {
        entry,
        settled: entry && !call.room.engine.replica.tail.get(entry),
        state: Buffer.from(edited).toString('base64'),
      }
    }),
}
