import type {Cluster} from '../cluster/cluster.js'
import {nodesOf, residentsOf} from '../cluster/resident.js'
import type {ObjectLookup} from '../kube/kinds.js'
import type {PodSpec} from '../kube/pod-spec.js'
import type {Pod} from '../kube/pod.js'
import {remember} from '../kube/remember.js'
import type {ContainerSyscalls} from '../seccomp/effective.js'
import type {Platform} from '../seccomp/platform.js'
import {Resolver} from '../seccomp/resolver.js'
import {isSameFilter, mergeWidenings, wideningsIn, type Widenings} from '../seccomp/widening.js'
import {guessedNodeOn, possiblePlatforms} from './containers.js'
import type {ContainerOnPlatform, Direction} from './subject.js'

export interface Succession {
  direction: Direction
  /** Each has its `widening`, if it has one. */
  containers: ContainerOnPlatform[]
  /** Those of them whose filter or capabilities differ in any way. */
  changed: ContainerOnPlatform[]
  /** False also where the kernel enforces the same, but an audit profile lists more, which the figures count. */
  gainsNoCall: boolean
}

type FormerOn = (platform: Platform) => ContainerSyscalls[]

export const BLIND_EDIT = {...mergeWidenings([]), doubt: 'its profile is edited, and cannot be resolved'}

/** Compares containers, as the cluster resolves them now, with pods as they ran under the former profiles. */
export class Predecessors {
  readonly #resolver: Resolver
  readonly #widenings: Widenings

  constructor(
    private readonly cluster: Cluster,
    /** Without them, the profiles were what they are. */
    formerObjects?: ObjectLookup,
    formerFiles = cluster.measure.options.files,
  ) {
    const {space, options, resolver} = cluster.measure
    this.#resolver = formerObjects ? new Resolver(formerObjects, space, {...options, files: formerFiles}) : resolver
    this.#widenings = wideningsIn(space, options.catalogue)
  }

  /** A debug container is no part of the template, and must not excuse one that is. */
  formerContainers(spec: PodSpec, platform: Platform): ContainerSyscalls[] {
    return this.#resolver.resolve(spec, platform).containers.filter(({role}) => role !== 'ephemeral')
  }

  /** The containers must be no wider than each of the pods, as we cannot tell which of two revisions is the newer. */
  compare(containers: readonly ContainerOnPlatform[], pods: readonly Pod[]): Succession {
    const formers = pods.map((pod) => this.#formerOn(pod))
    const platforms = [...new Set(containers.map(({platform}) => platform))]
    const changed: ContainerOnPlatform[] = []
    let listsMore = false
    const {space} = this.cluster.measure
    const compared = containers.map((container) => {
      const {set} = container
      const all = predecessorsOf(container, formers)
      const result = this.#withWidening(container, all)
      if (all.flat().some((former) => this.differs(former, container))) changed.push(result)
      listsMore ||= all.some((former) => space.countMissing(set, space.union(former.map((one) => one.set))) > 0)
      return result
    })
    const narrowsOn = (platform: Platform) => {
      const present = containers.filter((one) => one.platform === platform)
      return formers.some((formerOn) =>
        formerOn(platform).some((former) => this.#losesAnything(former, present, platform)),
      )
    }
    const direction = compared.some(({widening}) => widening)
      ? 'widened'
      : platforms.some(narrowsOn)
        ? 'narrowed'
        : 'same'
    return {
      direction,
      containers: compared,
      changed,
      gainsNoCall: direction === 'narrowed' || (direction === 'same' && !listsMore),
    }
  }

  /** The first container that `compare` would find wider, with its `widening`. */
  firstWider(containers: readonly ContainerOnPlatform[], pods: readonly Pod[]): ContainerOnPlatform | undefined {
    const formers = pods.map((pod) => this.#formerOn(pod))
    return containers
      .map((container) => this.#withWidening(container, predecessorsOf(container, formers)))
      .find(({widening}) => widening)
  }

  differs(former: ContainerSyscalls, present: ContainerSyscalls): boolean {
    return !isSameFilter(former, present) || this.#isBlindEdit(present)
  }

  #withWidening(container: ContainerOnPlatform, all: readonly ContainerSyscalls[][]): ContainerOnPlatform {
    const {architecture} = container.platform
    const widenings = all.flatMap((former) => this.#widenings.of(container, former, architecture) ?? [])
    if (this.#isBlindEdit(container)) widenings.push(BLIND_EDIT)
    return widenings.length > 0 ? {...container, widening: mergeWidenings(widenings)} : container
  }

  #isBlindEdit(container: ContainerSyscalls): boolean {
    return isBlindEdit(container, this.#resolver, this.cluster.measure.resolver)
  }

  #losesAnything(former: ContainerSyscalls, present: ContainerSyscalls[], {architecture}: Platform): boolean {
    const {space} = this.cluster.measure
    const successors = namesakesOr(former.name, present)
    if (space.countMissing(former.set, space.union(successors.map(({set}) => set))) > 0) return true
    return this.#widenings.of(former, successors, architecture) !== undefined
  }

  /**
   * The pod's containers on a platform. Where it could not land, they are what they were on its own platforms, so that
   * a move to a node with a wider default shows. Only the architecture, which renames calls, is the new one.
   */
  #formerOn(pod: Pod): FormerOn {
    const taken = new Set(nodesOf(residentsOf(this.cluster, [pod])))
    const own = possiblePlatforms(this.cluster, {...pod, nodeName: undefined}, taken)
    const known = new Map<Platform, ContainerSyscalls[]>()
    // A runtime that is only our worst guess must not pass for a wider one.
    const counterpart = (one: Platform, platform: Platform): Platform =>
      guessedNodeOn(this.cluster, platform)
        ? {...platform, seccompDefault: one.seccompDefault}
        : {...one, architecture: platform.architecture}
    return (platform) =>
      remember(known, platform, () =>
        own.includes(platform) || own.length === 0
          ? this.formerContainers(pod.spec, platform)
          : own.flatMap((one) => this.formerContainers(pod.spec, counterpart(one, platform))),
      )
  }
}

/** For each former pod, those of its containers that this one succeeds. */
function predecessorsOf({name, platform}: ContainerOnPlatform, formers: readonly FormerOn[]): ContainerSyscalls[][] {
  return formers.map((formerOn) => namesakesOr(name, formerOn(platform)))
}

/** A profile that cannot be resolved counts as unconfined before and after, whatever is done to it. */
export function isBlindEdit(
  {confinement, localhostProfile}: ContainerSyscalls,
  former: Resolver,
  present: Resolver,
): boolean {
  if (confinement !== 'unresolved' || localhostProfile === undefined) return false
  return former.profiles.definitionOf(localhostProfile) !== present.profiles.definitionOf(localhostProfile)
}

/** A container that only one side has is compared with all of the other side's together. */
export function namesakesOr<T extends {name: string}>(name: string, containers: T[]): T[] {
  const namesakes = containers.filter((one) => one.name === name)
  return namesakes.length > 0 ? namesakes : containers
}

/** One pod for each spec. */
export function revisionsOf(pods: readonly Pod[]): Pod[] {
  return [...new Map(pods.map((pod) => [pod.spec, pod])).values()]
}
