// Hints to V8. They change no result, only time and memory.
import {setFlagsFromString} from 'node:v8'

/** A later Node may lack a flag, and would say so on stderr. */
const LAST_TRIED_NODE = 25

const setFlag = parseInt(process.versions.node) <= LAST_TRIED_NODE ? setFlagsFromString : () => {}

/** V8's largest compile jobs take the second core, and mostly end after their code has done its work. */
export function expectShortRun(): void {
  setFlag('--max-inlined-bytecode-size-cumulative=150')
}

/** A larger space for young objects pays off where most are dropped at once, as a dump's are, and a snapshot's are not. */
export function expectLastingObjects(areLasting: boolean): void {
  setFlag(`--semi-space-growth-factor=${areLasting ? 1 : 2}`)
}
