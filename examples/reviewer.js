// Follows the log, and passes a verdict on each count that worker.js delivers. Ctrl-C stops it.
//   MESH_AS=ann node examples/reviewer.js
import { connect } from 'meshlog'

const mesh = await connect()
process.once('SIGINT', () => void mesh.close())
const me = await mesh.whoami()

for await (const { performative, task: ref, settled } of mesh.events()) {
  if (performative !== 'deliver' || !settled || !ref) continue
  const { task } = await mesh.show({ ref })
  const count = /^words:(\d+)$/.exec(task.delivery?.artifact ?? '')?.[1]
  if (task.state !== 'DELIVERED' || !task.verdictBy.includes(me.name) || !count) continue
  const verdict =
    Number(count) === task.body.match(/\p{L}+/gu)?.length
      ? await mesh.accept({ ref })
      : await mesh.reject({ ref, body: 'The count is wrong' })
  console.log(`${ref} is ${verdict.task.state}`)
}
