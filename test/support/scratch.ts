import {mkdirSync, mkdtempSync, rmSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {dirname, join} from 'node:path'

const root = mkdtempSync(join(tmpdir(), 'sysched-test-'))
process.on('exit', () => rmSync(root, {recursive: true, force: true}))

/** A new folder holding `files` (relative path to content; objects are written as JSON). */
export function scratchFolder(files = {}) {
  const folder = mkdtempSync(join(root, 'case-'))
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === 'string' || content instanceof Uint8Array
    mkdirSync(dirname(join(folder, name)), {recursive: true})
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content, null, 2))
  }
  return folder
}

export const scratchFile = (name, content) => join(scratchFolder({[name]: content}), name)
