import {InputError, messageOf} from '../errors/errors.js'
import {quote} from './problems.js'
import {fileSource} from './sources.js'
import {readText} from './text.js'
import {statOf, walk} from './walk.js'

export type SeccompFile = {json: unknown} | {problem: string}

/**
 * The files in a copy of the kubelet's seccomp folder, by the path that a pod's localhostProfile would give.
 * A bad file is no error here: it matters only if a pod names it.
 */
export async function readSeccompDir(dir: string): Promise<Map<string, SeccompFile>> {
  if (!(await statOf(dir)).isDirectory()) {
    throw new InputError('This is a file, not a folder of seccomp profiles.', {
      code: 'NotAFolder',
      remedy: "Name the folder that stands for the kubelet's seccomp folder.",
      location: {file: dir},
    })
  }
  const files = new Map<string, SeccompFile>()
  for await (const {path, names} of walk(dir)) files.set(names.join('/'), await readProfile(path))
  return files
}

/** Container runtimes read only JSON, so YAML is a problem here. */
async function readProfile(path: string): Promise<SeccompFile> {
  try {
    return {json: JSON.parse(await readText(fileSource(path)))}
  } catch (error) {
    if (error instanceof InputError) return {problem: error.message}
    if (error instanceof SyntaxError) return {problem: `${path}: Invalid JSON: ${quote(messageOf(error))}.`}
    throw error
  }
}
