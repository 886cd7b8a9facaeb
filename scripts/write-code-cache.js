// Runs the command in its arguments, and keeps the bytecode that this took.
import v8 from 'node:v8'
import bundle from '../bin/bundle.js'

// A cache fits only the flags that it was written under, and a run loads it before it sets any.
v8.setFlagsFromString = () => {}
process.on('exit', bundle.writeCodeCache)
await import('../bin/run.js')
