// What the parts of a snapshot share: tables in which each value stands once, and checks for their long lists.
import * as z from 'zod'
import {FieldError, type FieldPath} from '../errors/field-error.js'
import type {Labels} from '../kube/fields.js'
import {isMap} from '../kube/raw.js'
import {remember} from '../kube/remember.js'

/** The long lists are checked by hand, which is several times as fast. */
export const longList = z.custom<unknown[]>().check(({value, issues}) => {
  if (!Array.isArray(value)) issues.push({code: 'invalid_type', expected: 'array', input: value})
})

/** Gives each distinct value a number. */
export class Table {
  readonly values: unknown[] = []
  readonly #byJson = new Map<string, number>()

  numberOf(value: unknown): number {
    return remember(this.#byJson, JSON.stringify(value), () => this.values.push(value) - 1)
  }
}

export function entryOf<T>(table: T[], number: unknown): T | undefined {
  return typeof number === 'number' ? table[number] : undefined
}

export function isLabels(value: unknown): value is Labels {
  if (!isMap(value)) return false
  for (const key in value) if (typeof value[key] !== 'string') return false
  return true
}

export function damaged(path: FieldPath): never {
  throw new FieldError(path, 'is damaged', '')
}
