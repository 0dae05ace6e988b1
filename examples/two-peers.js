// Two peers in one process race for a task, and the winner sees it through.
//   node examples/two-peers.js
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { MeshError, openPeer } from 'meshlog'

const folder = mkdtempSync(join(tmpdir(), 'meshlog-example-'))
const ann = await openPeer({ home: join(folder, 'ann') })
const bob = await openPeer({ home: join(folder, 'bob') })

await ann.init({ name: 'ann' })
await ann.room.create({ name: 'team' })
await ann.announce({ ref: 'fix-login', body: 'Login fails with a + in the address', wait: true })
await bob.init({ name: 'bob' })
await bob.join({ link: (await ann.invite()).link })

await Promise.all(
  [ann, bob].map(async (peer) => {
    const { name } = await peer.whoami()
    try {
      const { task } = await peer.claim({ ref: 'fix-login' })
      console.log(`${name} holds it under fence ${task.fence}`)
      await peer.deliver({ ref: task.ref, artifact: 'git:4f2a9c1' })
    } catch (error) {
      if (!(error instanceof MeshError) || error.code === 'internal') throw error
      console.log(`${name} lost: ${error.code}`)
    }
  }),
)

for await (const entry of ann.events()) if (entry.performative === 'deliver' && entry.settled) break
const { task } = await ann.accept({ ref: 'fix-login', wait: true })
console.log(`${task.ref} is ${task.state}`)

await Promise.all([ann.close(), bob.close()])
rmSync(folder, { recursive: true })
