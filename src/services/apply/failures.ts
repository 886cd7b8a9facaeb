import {EXIT, type UserError} from '../../errors/errors.js'
import {isMap, type Raw} from '../../kube/raw.js'
import type {Failure} from '../../reports/apply.js'

/** What a shell reports for Ctrl-C. */
const EXIT_INTERRUPTED = 130
const HIDDEN = '[hidden]'
const SHORTEST_UNMISTAKABLE = 6

const DENIED = /admission webhook .* denied the request|AdmissionPolicy .* denied request/
const LACKS_RIGHT = /cannot \w+ resource|attempting to grant RBAC permissions/

export function failureOf({code, message, remedy, exitCode}: UserError): Failure {
  return {code, message, remedy, exitCode}
}

export function answerIsNo(code: string, message: string, remedy: string): Failure {
  return {code, message, remedy, exitCode: EXIT.no}
}

export function interrupted(message: string): Failure {
  return {code: 'Interrupted', message, remedy: 'Run the same command again to go on.', exitCode: EXIT_INTERRUPTED}
}

/** What it means that the server refused an object with this status and these words. */
export function refusal(status: number, said: string): Omit<Failure, 'message'> {
  if (DENIED.test(said) || (status === 403 && !LACKS_RIGHT.test(said))) {
    return {code: 'AdmissionDenied', remedy: 'Change the object, or what refuses it.', exitCode: EXIT.no}
  }
  if (status === 403) {
    return {code: 'ApplyForbidden', remedy: 'Ask for the rights to create and patch it.', exitCode: EXIT.cluster}
  }
  if (status === 409) {
    const remedy = said.startsWith('Apply failed with')
      ? 'Leave those fields out of the manifest, or take them over with --force-conflicts.'
      : 'Try again.'
    return {code: 'Conflict', remedy, exitCode: EXIT.no}
  }
  if (status === 404) {
    return {
      code: 'ObjectMissing',
      remedy: 'Create what is missing, or add it to the manifests.',
      exitCode: EXIT.badInput,
    }
  }
  const remedy = /immutable|may not change fields/.test(said)
    ? 'Undo the change, or delete the object first.'
    : 'Correct the manifest.'
  return {code: 'ObjectInvalid', remedy, exitCode: EXIT.badInput}
}

/** The server and its webhooks may quote what they were sent. */
export function withoutSecrets(text: string, object: Raw): string {
  if (object.kind !== 'Secret') return text
  const spellings = leavesOf([object.data, object.stringData]).flatMap((value) => [
    ...[value, Buffer.from(value, 'base64').toString()].flatMap((plain) => [
      plain,
      JSON.stringify(plain).slice(1, -1),
      ...plain.split(/[\r\n]+/),
    ]),
    Buffer.from(value).toString('base64'),
  ])
  // Go prints a value of the wrong type in a form of its own.
  let result = text.replace(/(expected \w+, got ).*/s, `$1${HIDDEN}`)
  for (const spelling of spellings.map((one) => one.trim()).sort((a, b) => b.length - a.length)) {
    if (spelling.length >= SHORTEST_UNMISTAKABLE) result = result.replaceAll(spelling, HIDDEN)
    else if (spelling) result = result.replace(asWord(spelling), HIDDEN)
  }
  return result
}

function asWord(text: string): RegExp {
  return new RegExp(`(?<!\\w)${text.replace(/\W/g, '\\$&')}(?!\\w)`, 'g')
}

function leavesOf(value: unknown): string[] {
  if (Array.isArray(value) || isMap(value)) return Object.values(value).flatMap(leavesOf)
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint' ? [String(value)] : []
}
