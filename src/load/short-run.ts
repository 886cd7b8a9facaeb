// V8's defaults suit a process that runs for long. These settings change no result, only time and memory.
import {setFlagsFromString} from 'node:v8'

/** A later Node may lack a flag, and would say so on stderr. */
const LAST_TRIED_NODE = 25

let isShortRun = false

/** V8's largest compile jobs take the second core, and mostly end after their code has done its work. */
export function expectShortRun(): void {
  isShortRun = parseInt(process.versions.node) <= LAST_TRIED_NODE
  if (isShortRun) setFlagsFromString('--max-inlined-bytecode-size-cumulative=150')
}

/** A larger space for young objects pays off where most are dropped at once, as a dump's are, and a snapshot's are not. */
export function expectLastingObjects(): void {
  if (isShortRun) setFlagsFromString('--semi-space-growth-factor=1')
}
