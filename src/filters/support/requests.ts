import type {ResourceList} from '../../kube/fields.js'
import {imagesAside} from '../../kube/image.js'
import type {Container, PodSpec} from '../../kube/pod-spec.js'
import {divideRoundingUp, toThousandths} from '../../kube/quantity.js'
import {remember} from '../../kube/remember.js'
import {containerPeaks} from '../../workloads/admission/resources.js'

export type Amounts = Map<string, bigint>

const knownRequests = new WeakMap<PodSpec | Container[], Amounts>()

/** What a pod takes from its node: millicores of cpu, whole units of all else. */
export function podRequests(spec: PodSpec): ReadonlyMap<string, bigint> {
  // Far more specs share their containers than share everything.
  const key = spec.initContainers || spec.resources || spec.overhead ? spec : imagesAside(spec.containers)
  return knownRequests.get(key) ?? remember(knownRequests, key, () => totalRequests(spec))
}

export function amountsOf(list: ResourceList | undefined): Amounts {
  return inWholeUnits(thousandthsOf(list))
}

export function addTo(total: Amounts, amounts: ReadonlyMap<string, bigint>, sign = 1): Amounts {
  // It runs for every pod, and forEach makes no pair for each entry.
  amounts.forEach((amount, resource) => {
    const known = total.get(resource) ?? 0n
    total.set(resource, sign > 0 ? known + amount : known - amount)
  })
  return total
}

/** A pod-level request replaces the containers' total of that resource. */
function totalRequests(spec: PodSpec): Amounts {
  const {resources, overhead} = spec
  const requests = containerPeaks(spec, 'requests')
  if (resources) for (const [resource, amount] of thousandthsOf(resources.requests)) requests.set(resource, amount)
  return inWholeUnits(overhead ? addTo(requests, thousandthsOf(overhead)) : requests)
}

function thousandthsOf(list: ResourceList = {}): Amounts {
  return new Map(Object.entries(list).map(([resource, quantity]) => [resource, toThousandths(quantity)]))
}

function inWholeUnits(amounts: Amounts): Amounts {
  amounts.forEach((amount, resource) => {
    if (resource !== 'cpu') amounts.set(resource, divideRoundingUp(amount, 1000n))
  })
  return amounts
}
