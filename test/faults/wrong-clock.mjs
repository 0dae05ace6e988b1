// Loaded before a daemon. Its clock is off by what the file beside its home's disk says, read again on SIGUSR2.
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'

const read = () => Number(readFileSync(resolve(process.argv.at(-1) ?? '', '../../clock'), 'utf8'))
const trueNow = Date.now.bind(Date)
let offMs = read()
process.on('SIGUSR2', () => (offMs = read()))
Date.now = () => trueNow() + offMs
