import assert from 'node:assert/strict'
import {spawn} from 'node:child_process'
import {once} from 'node:events'
import {text} from 'node:stream/consumers'
import {fileURLToPath} from 'node:url'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const BIN = `${ROOT}bin/run.js`

/** Runs the built command line as a user would. */
export async function sysched(args, {input = '', env = {}, cwd = ROOT} = {}) {
  const child = spawn(process.execPath, [BIN, ...args], {cwd, env: {...process.env, ...env}})
  child.stdin.on('error', () => {}).end(input)
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
  return {code, stdout, stderr}
}

/** The JSON report of a command that must exit with `code`. */
export async function report(args, {code = 0, ...options} = {}) {
  const result = await sysched([...args, '-o', 'json'], options)
  assert.equal(result.code, code, result.stderr)
  return JSON.parse(result.stdout)
}
