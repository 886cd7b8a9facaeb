import type {Cluster} from '../../cluster/cluster.js'
import {Interner} from '../../kube/interner.js'
import type {PodSpec} from '../../kube/pod-spec.js'
import {remember} from '../../kube/remember.js'
import {BLIND_EDIT, isBlindEdit, namesakesOr} from '../../policy/predecessors.js'
import type {ContainerSyscalls} from '../../seccomp/effective.js'
import type {Platform} from '../../seccomp/platform.js'
import {isSameFilter, mergeWidenings, wideningsIn, type Widenings, type Widening} from '../../seccomp/widening.js'
import type {SurveyedWorkload} from './survey.js'

export interface Gain {
  /** One for each container that widens. */
  widenings: (Widening & {container: string})[]
  /** Whether the two sides' nodes make a difference to what such a container may do. */
  isByNodes: boolean
}

/** What workloads can do in one state that they cannot in another. With the states swapped, that is what they lose. */
export class Gains {
  readonly #widenings: Widenings
  readonly #platforms = new Interner<Platform>()

  /** Each holds the profiles of one state. */
  constructor(
    private readonly from: Cluster,
    private readonly to: Cluster,
  ) {
    this.#widenings = wideningsIn(to.measure.space, to.measure.options.catalogue)
  }

  of(former: SurveyedWorkload, present: SurveyedWorkload): Gain {
    const byContainer = new Map<string, Widening[]>()
    let isByNodes = false
    for (const {spec, platform} of present.variants) {
      const here = former.variants.flatMap((one) => this.#containers(this.from, one.spec, platform))
      // Only the architecture, which renames calls, is always the new one.
      const predecessors = couldRunOn(platform, former, present)
        ? here
        : former.variants.flatMap((one) =>
            this.#containers(this.from, one.spec, {...one.platform, architecture: platform.architecture}),
          )
      for (const container of this.#containers(this.to, spec, platform)) {
        const namesakes = namesakesOr(container.name, predecessors)
        const widening = this.#wideningOf(container, namesakes, platform)
        if (!widening) continue
        remember(byContainer, container.name, () => []).push(widening)
        isByNodes ||= namesakes.some((one) => !here.some((other) => isSameFilter(one, other)))
      }
    }
    return {widenings: [...byContainer].map(([container, all]) => ({container, ...mergeWidenings(all)})), isByNodes}
  }

  #wideningOf(container: ContainerSyscalls, predecessors: ContainerSyscalls[], {architecture}: Platform) {
    const widening = this.#widenings.of(container, predecessors, architecture)
    return (
      widening ??
      (isBlindEdit(container, this.from.measure.resolver, this.to.measure.resolver) ? BLIND_EDIT : undefined)
    )
  }

  /** A debug container is no part of a workload. */
  #containers({measure}: Cluster, spec: PodSpec, platform: Platform): ContainerSyscalls[] {
    const {containers} = measure.resolver.resolve(spec, this.#platforms.intern(platform))
    return containers.filter(({role}) => role !== 'ephemeral')
  }
}

/**
 * Whether it ran on such a platform, or only happened not to. A replica more, or one that moved, is no change as long
 * as the old platform is still to be had.
 */
function couldRunOn(platform: Platform, former: SurveyedWorkload, present: SurveyedWorkload): boolean {
  const isAmong = (all: Platform[], one: Platform) => all.some((other) => runtimeOf(other) === runtimeOf(one))
  const ranOn = former.variants.map((one) => one.platform)
  if (isAmong(ranOn, platform)) return true
  return isAmong(former.platforms, platform) && ranOn.some((one) => isAmong(present.platforms, one))
}

/** All of a platform but its architecture, for people. */
export function runtimeOf({runtimeVersion, kernel, seccompDefault}: Platform): string {
  const details = [kernel && `on Linux ${kernel.join('.')}`, seccompDefault && 'with seccompDefault']
  return [runtimeVersion || 'an unknown runtime', ...details].filter(Boolean).join(' ')
}
