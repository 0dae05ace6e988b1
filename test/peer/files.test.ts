import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join, relative, resolve } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { CHUNK_BYTES } from '../../src/limits.ts'
import { folderWith, textsIn } from '../api/disk.ts'
import { allShow, editorOn } from '../api/live-editor.ts'
import { textAt } from '../api/sharer.ts'
import { Daemon, eventually, found, gather, launch, Peer, run, scratch } from './stage.ts'

const putText = (peer: Peer, a: string) => peer.call('fs.put', { local: join(folderWith({ a }), 'a') })

test('the command line gives exact bytes, and the exit code of what failed', async () => {
  const ann = await found(new Daemon('ann'))
  const bytes = randomBytes(CHUNK_BYTES + 1)
  const put = await ann.json('fs', 'put', folderWith({ a: 'text', big: bytes }), '--to', 'docs', '--wait')
  expect(put).toMatchObject({ exit: 0, ok: true, settled: true, sent: ['docs/a', 'docs/big'] })
  expect((await buffer(launch(ann.args('fs', 'cat', 'docs/big')).stdout)).equals(bytes)).toBe(true)
  const answers = await Promise.all([
    ann.json('fs', 'cat', 'docs/a'),
    ann.json('fs', 'cat', '../a'),
    ann.json('fs', 'get', 'docs', '--into', folderWith({ 'docs/a': 'mine' })),
  ])
  expect(answers).toMatchObject([
    { exit: 0, content: 'text' },
    { exit: 2, error: { code: 'bad_path' } },
    { exit: 1, ok: false, error: { code: 'local_changes' }, received: ['docs/big'] },
  ])
})

test('live text outlasts a killed daemon, and none of it is doubled', async () => {
  const [ann, bob] = await gather(new Peer('ann'), new Daemon('bob'))
  await putText(bob, 'text\n')
  await eventually(async () => expect(await textAt(ann, 'a')).toBe('text\n'))
  const [anns, bobs, closed] = await Promise.all([editorOn(ann, 'a'), editorOn(bob, 'a'), editorOn(bob, 'b')])
  const witness = await editorOn(bob, 'b')
  bobs.type('before\n')
  closed.type('only in the daemon\n')
  await allShow('text\nbefore\n', anns, bobs)
  await allShow('only in the daemon\n', witness)
  // Any answer waits for the disk.
  await bob.call('fs.status', {})
  await bob.kill()
  for (const editor of [closed, witness]) editor.close()
  bobs.type('meanwhile\n')
  anns.type('ann\n', 0)
  await bob.status()
  await allShow('ann\ntext\nbefore\nmeanwhile\n', anns, bobs)
  await eventually(async () => expect(await textAt(ann, 'b')).toBe('only in the daemon\n'))
})

/** `mesh fs edit a`, with an editor that says which file it has and stays open until its input ends. */
async function editing(peer: Daemon) {
  const note = join(scratch(), 'file')
  const env = { VISUAL: '', EDITOR: `open() { echo "$1" > ${note}; cat; }; open` }
  const child = launch(peer.args('fs', 'edit', 'a'), env)
  const said = await eventually(() => {
    const line = readFileSync(note, 'utf8')
    expect(line).toMatch(/\n$/)
    return line
  })
  return {
    save: (text: string | Uint8Array) => writeFileSync(said.trim(), text),
    async quit() {
      child.stdin.end()
      await once(child, 'exit')
      return child.exitCode
    },
  }
}

test('each save of an editor is merged with what others wrote, though the daemon is killed meanwhile', async () => {
  const ann = await found(new Daemon('ann'))
  await putText(ann, 'one\r\ntwo')
  const editor = await editing(ann)
  editor.save('one\r\ntwo\r\nfirst')
  await eventually(async () => expect(await textAt(ann, 'a')).toBe('one\r\ntwo\r\nfirst'))
  const { state, text } = await ann.call('fs.open', { path: 'a' })
  // A save that is sent again is taken once.
  for (const _ of ['sent', 'again'])
    await ann.call('fs.save', { path: 'a', state, lines: ['other\r\n', text] })
  await ann.kill()
  editor.save('one\r\ntwo\r\nfirst, second')
  expect(await editor.quit()).toBe(0)
  expect(await textAt(ann, 'a')).toBe('other\r\none\r\ntwo\r\nfirst, second')
  expect(textsIn(join(ann.home, 'edits'))).toEqual({})
})

test('what an editor saved and the room refused is kept, and the error says where', async () => {
  const ann = await found(new Daemon('ann'))
  await ann.call('agent.add', { name: 'bot' })
  const lock = [process.execPath, ...ann.args('fs', 'lock', 'a', '--as', 'bot')].join(' ')
  const env = { VISUAL: `${lock}; echo typed >` }
  const { exit, err } = await run(ann.args('fs', 'edit', 'a'), { env })
  const kept = /^path_locked: .* is in (.*)/.exec(err)?.[1] ?? err
  expect([exit, readFileSync(kept, 'utf8')]).toEqual([1, 'typed\n'])
})

test("a path in a line of a batch is taken from the caller's folder, not the daemon's", async () => {
  const ann = await found(new Daemon('ann'))
  const local = relative(process.cwd(), join(folderWith({ a: 'text' }), 'a'))
  const [ours, daemons] = [process.cwd(), '/'].map((folder) => resolve(folder, 'no-such-file'))
  const operations = [local, 'no-such-file'].map((local) => ({ op: 'fs put', local }))
  const { results } = await ann.call('batch', { operations })
  expect(results).toMatchObject([{ sent: ['a'] }, { error: { message: `${ours} is not there` } }])
  expect(ours).not.toBe(daemons)
})
