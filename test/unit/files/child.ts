import {spawn} from 'node:child_process'
import {once} from 'node:events'
import {join} from 'node:path'
import {text} from 'node:stream/consumers'
import {buildSync} from 'esbuild'
import {scratchFolder} from '../../support/scratch.js'
import {ROOT} from '../../support/sysched.js'

/** Bundles a program that imports from src/files, so that a child process needs no loader and writes no cache. */
export function program(contents) {
  const outfile = join(scratchFolder(), 'program.mjs')
  buildSync({
    stdin: {contents, resolveDir: join(ROOT, 'src/files')},
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
  })
  return outfile
}

/** Runs a line of bash in which `$NODE` is Node and `$1`, `$2`, ... are `args`. */
export async function shell(line, ...args) {
  const env = {...process.env, NODE: process.execPath}
  const child = spawn('bash', ['-c', line, 'bash', ...args], {env, stdio: ['ignore', 'pipe', 'inherit']})
  const [stdout, [code, signal]] = await Promise.all([text(child.stdout), once(child, 'close')])
  return {stdout: stdout.trim(), code, signal}
}
