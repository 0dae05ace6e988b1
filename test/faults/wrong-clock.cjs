// Loaded before a daemon. Its clock is off by what the file beside its home's disk says, read again on SIGUSR2.
const { readFileSync } = require('node:fs')

const file = `${process.argv.at(-1)}/../../clock`
const read = () => Number(readFileSync(require('node:path').resolve(file), 'utf8'))
const trueNow = Date.now
let offMs = read()
process.on('SIGUSR2', () => (offMs = read()))
Date.now = () => trueNow() + offMs
