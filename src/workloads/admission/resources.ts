import type {ResourceList} from '../../kube/fields.js'
import {isSidecar, type Container, type PodSpec} from '../../kube/pod-spec.js'
import {toThousandths} from '../../kube/quantity.js'
import {admittedContainers} from './step.js'

export type Side = 'requests' | 'limits'

/** Gives the container those of `defaults` that it lacks, and describes them; empty if it lacked none. */
export function fillResources(container: Container, side: Side, defaults: ResourceList | undefined): string {
  const own = container.resources?.[side] ?? {}
  const missing = Object.fromEntries(Object.entries(defaults ?? {}).filter(([name]) => !Object.hasOwn(own, name)))
  if (Object.keys(missing).length > 0) container.resources = {...container.resources, [side]: {...own, ...missing}}
  return describePairs(missing)
}

export function describePairs(pairs: Record<string, string>): string {
  return Object.entries(pairs)
    .map(([key, value]) => `${key}=${value}`)
    .join(', ')
}

/** The most that the containers hold at one time, for each resource that one of them names. */
export function containerTotals(spec: PodSpec, side: Side): ResourceList {
  return Object.fromEntries([...containerPeaks(spec, side)].map(([name, amount]) => [name, formatThousandths(amount)]))
}

/** The same, in thousandths. */
export function containerPeaks(spec: PodSpec, side: Side): Map<string, bigint> {
  const peaks = new Map<string, bigint>()
  for (const {resources} of admittedContainers(spec)) {
    for (const name in resources?.[side]) if (!peaks.has(name)) peaks.set(name, peak(spec, side, name))
  }
  return peaks
}

function peak(spec: PodSpec, side: Side, resource: string): bigint {
  const amount = ({resources}: Container) => toThousandths(amountOf(resources?.[side], resource) ?? '0')
  let sidecars = 0n
  let starting = 0n
  for (const container of spec.initContainers ?? []) {
    const held = sidecars + amount(container)
    if (isSidecar(container)) sidecars = held
    if (held > starting) starting = held
  }
  const running = spec.containers.reduce((sum, container) => sum + amount(container), sidecars)
  return running > starting ? running : starting
}

export function amountOf(list: ResourceList | undefined, resource: string): string | undefined {
  return list && Object.hasOwn(list, resource) ? list[resource] : undefined
}

export function exceeds(amount: string, bound: string): boolean {
  return toThousandths(amount) > toThousandths(bound)
}

const THOUSANDTHS_IN_MI = 1000n << 20n

function formatThousandths(amount: bigint): string {
  if (amount > 0n && amount % THOUSANDTHS_IN_MI === 0n) return `${amount / THOUSANDTHS_IN_MI}Mi`
  return amount % 1000n === 0n ? String(amount / 1000n) : `${amount}m`
}
