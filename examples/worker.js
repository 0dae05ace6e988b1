// Counts the words of each ready task, until none has come for a second.
//   MESH_AS=counter node examples/worker.js
import { connect } from 'meshlog'

const mesh = await connect()
const tally = await mesh.work(
  ({ task }) => {
    const words = task.body.match(/\p{L}+/gu)
    if (!words) throw new Error('there is no word to count')
    return { artifact: `words:${words.length}` }
  },
  { timeout: '1s' },
)
console.log(tally)
await mesh.close()
