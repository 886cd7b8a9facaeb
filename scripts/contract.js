// Regenerates docs/schemas/ and command-snapshot.json. Run it as `npm run contract`.
import {fileURLToPath} from 'node:url'
import {currentContract, writeContract} from './contract/files.js'

const root = fileURLToPath(new URL('..', import.meta.url))
const lost = writeContract(root, await currentContract(root))
if (lost.length > 0) {
  console.error(`Nothing was written. Losing these breaks users' scripts, so put them back:\n  ${lost.join('\n  ')}`)
  process.exitCode = 1
}
