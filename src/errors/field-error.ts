import {InputError, type Location} from './errors.js'

export type FieldPath = readonly PropertyKey[]

/** A bad value in an object. Whoever knows where the object came from turns it into an InputError. */
export class FieldError extends Error {
  constructor(
    readonly path: FieldPath,
    readonly problem: string,
    readonly remedy: string,
    readonly code = 'InvalidField',
  ) {
    super(path.length > 0 ? `${formatPath(path)} ${problem}.` : `It ${problem}.`)
  }

  under(prefix: FieldPath): FieldError {
    return new FieldError([...prefix, ...this.path], this.problem, this.remedy, this.code)
  }
}

/** Runs `read` on the value at `prefix`, so that a bad field is named by its whole path. */
export function under<T>(prefix: FieldPath, read: () => T): T {
  try {
    return read()
  } catch (error) {
    throw error instanceof FieldError ? error.under(prefix) : error
  }
}

/** Runs `read`, and reports a bad field as bad input in `subject`, at the field's place. */
export function locating<T>(subject: string, locate: (path: FieldPath) => Location, read: () => T): T {
  try {
    return read()
  } catch (error) {
    if (!(error instanceof FieldError)) throw error
    const {code, remedy, path, message} = error
    throw new InputError(`${subject}: ${message}`, {code, remedy, location: locate(path)})
  }
}

export function formatPath(path: FieldPath): string {
  const step = (key: PropertyKey) => {
    if (typeof key === 'number') return `[${key}]`
    return /^[\w-]+$/.test(String(key)) ? `.${String(key)}` : `[${JSON.stringify(String(key))}]`
  }
  return path.map(step).join('').replace(/^\./, '')
}

/** A value as short text for a message. Maps and lists are only named, as they may hold secrets. */
export function formatValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 120 ? `${value.slice(0, 120)}...` : value)
  if (Array.isArray(value)) return value.length > 0 ? 'a list' : 'an empty list'
  return typeof value === 'object' && value !== null ? 'a map' : String(value)
}
