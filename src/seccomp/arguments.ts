import type {SyscallSet} from '../syscalls/space.js'
import type {Rule} from './profile.js'
import {letsThrough} from './rules.js'

/** A filter as one runtime would build it. */
export interface KernelFilter {
  /** All that it lets through, for some arguments at least. */
  permitted: SyscallSet
  /** The rules of those calls that it judges by their arguments. */
  conditional: ReadonlyMap<string, readonly Rule[]>
  /** Whether such a call gets through when none of its rules matches. */
  passesUnmatched: boolean
}

/** The bits of an argument under `mask` are those of `value`. The caller is free to choose the others. */
export interface Bits {
  mask: bigint
  value: bigint
}

/** By index. An argument that is absent is the caller's choice. */
export type Arguments = Partial<Record<number, Bits>>

type Condition = NonNullable<Rule['args']>[number]

/** For how many of the values that the caller may choose a condition holds. */
type Extent = 'all' | 'some' | 'none'

const ALL_BITS = 2n ** 64n - 1n
const ANY: Bits = {mask: 0n, value: 0n}
const OPPOSITE = {all: 'none', some: 'some', none: 'all'} as const

export const exactly = (value: number): Bits => ({mask: ALL_BITS, value: BigInt(value)})
export const withFlag = (flag: number): Bits => ({mask: BigInt(flag), value: BigInt(flag)})

/** Whether a call that the filter permits can get through with such arguments. In doubt, it can. */
export function acceptsArguments(filter: KernelFilter, name: string, args: Arguments): boolean {
  const rules = filter.conditional.get(name)?.flatMap(splitRepeats)
  if (!rules) return true
  const extents = (rule: Rule) => rule.args!.map((condition) => extentOf(condition, args[condition.index ?? 0] ?? ANY))
  if (rules.some((rule) => letsThrough(rule.action) && !extents(rule).includes('none'))) return true
  return filter.passesUnmatched && !rules.some((rule) => extents(rule).every((extent) => extent === 'all'))
}

/** runc and crun make each condition a rule of its own when two are about one argument. */
function splitRepeats(rule: Rule): Rule[] {
  const conditions = rule.args!
  const indexes = new Set(conditions.map(({index = 0}) => index))
  return indexes.size === conditions.length ? [rule] : conditions.map((condition) => ({...rule, args: [condition]}))
}

function extentOf({op, value = 0, valueTwo = 0}: Condition, bits: Bits): Extent {
  const [first, second] = [toUint64(value), toUint64(valueTwo)]
  if (first === undefined || second === undefined) return 'some'
  switch (op) {
    case 'SCMP_CMP_EQ':
      return matches(bits, {mask: ALL_BITS, value: first})
    case 'SCMP_CMP_NE':
      return OPPOSITE[matches(bits, {mask: ALL_BITS, value: first})]
    case 'SCMP_CMP_MASKED_EQ':
      // libseccomp masks both sides.
      return matches(bits, {mask: first, value: second & first})
    case 'SCMP_CMP_LT':
      return isBelow(bits, first)
    case 'SCMP_CMP_LE':
      return isBelow(bits, first + 1n)
    case 'SCMP_CMP_GE':
      return OPPOSITE[isBelow(bits, first)]
    case 'SCMP_CMP_GT':
      return OPPOSITE[isBelow(bits, first + 1n)]
    default:
      return 'some'
  }
}

function matches(bits: Bits, wanted: Bits): Extent {
  if ((bits.value ^ wanted.value) & bits.mask & wanted.mask) return 'none'
  return wanted.mask & ~bits.mask ? 'some' : 'all'
}

function isBelow({mask, value}: Bits, limit: bigint): Extent {
  if (value >= limit) return 'none'
  return (value | (ALL_BITS & ~mask)) < limit ? 'all' : 'some'
}

/** Undefined for what is no such number, or was rounded when its JSON was parsed. */
function toUint64(given: number | string): bigint | undefined {
  if (typeof given === 'number' && !Number.isSafeInteger(given)) return undefined
  const value = BigInt(given)
  return value >= 0n && value <= ALL_BITS ? value : undefined
}
