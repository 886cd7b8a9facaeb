import {compareText} from '../kube/order.js'
import {remember} from '../kube/remember.js'
import {FilterSets} from '../seccomp/filter-sets.js'
import type {KernelFilter} from '../seccomp/kernel-filter.js'
import type {Profile} from '../seccomp/profile.js'
import {Reach} from '../seccomp/reach.js'
import {describeWidening, wideningsIn, type Widenings} from '../seccomp/widening.js'
import type {Catalogue} from '../syscalls/catalogue.js'
import type {SyscallSpace} from '../syscalls/space.js'
import {auditOf} from './audit.js'
import {block} from './block.js'
import {CannotNarrow} from './cannot-narrow.js'
import {Doors} from './doors.js'
import {LOG, profileOf, type Draft} from './draft.js'
import {withSafeMultiplexers} from './multiplexers.js'
import type {Narrowed, Narrowing, OnPlatform, Today} from './narrowing.js'
import {needsOf, type Needs} from './needed-calls.js'
import {obstacleTo} from './obstacles.js'
import {keepNeeded} from './recorded.js'
import {hasKnownDefault, laterDefaultNote, underRuntimeDefault} from './runtime-defaults.js'
import {BEYOND_RUNTIME_DEFAULT, isUnfiltered, startOf} from './start.js'

/** Writes the profile that narrows a container, once for all containers that are alike. It never gives a wider one. */
export class Narrower {
  readonly #sets: FilterSets
  readonly #widenings: Widenings
  readonly #targets: Doors[]
  readonly #answers = new Map<string, {narrowed: Narrowed}>()
  readonly #keys = new WeakMap<OnPlatform, string>()
  readonly #needs = new Map<string, Needs>()
  readonly #profiles = new WeakMap<Draft, Profile>()

  constructor(
    private readonly space: SyscallSpace,
    catalogue: Catalogue,
    private readonly narrowing: Narrowing,
  ) {
    this.#sets = new FilterSets(space)
    this.#widenings = wideningsIn(space, catalogue)
    // What is named goes first, as it may close a flaw too. The order given makes no difference.
    this.#targets = (narrowing.block ?? [])
      .toSorted((a, b) => Number(a.type === 'cve') - Number(b.type === 'cve') || compareText(a.id, b.id))
      .map((target) => new Doors(target, space))
  }

  narrow(today: Today): Narrowed {
    const byKey = new Map(
      today
        .filter(({confinement}) => confinement !== 'sandboxed')
        .map((one) => [remember(this.#keys, one, keyOf), one]),
    )
    const keys = [...byKey.keys()].sort()
    return remember(this.#answers, keys.join('\n'), () => {
      try {
        return {narrowed: this.#narrow(keys.map((key) => byKey.get(key)!))}
      } catch (error) {
        if (error instanceof CannotNarrow) return {narrowed: {skip: error.message}}
        throw error
      }
    }).narrowed
  }

  #narrow(today: Today): Narrowed {
    const {recorded, audit} = this.narrowing
    const carried = this.#targets.filter((doors) => today.some((one) => doors.admit(one)))
    if (today.length === 0 || (!recorded && carried.length === 0)) return undefined
    const obstacle = obstacleTo(today)
    if (obstacle) return {skip: obstacle}

    if (today.every(isUnfiltered) && !recorded && !audit && this.#isEnough(today)) {
      return {useRuntimeDefault: true, cut: [BEYOND_RUNTIME_DEFAULT], notes: []}
    }

    const start = startOf(today, this.narrowing, this.#sets)
    const kept = recorded
      ? keepNeeded(start.draft, this.#needsOn(today), recorded.calls, today)
      : {draft: start.draft, cut: [], notes: []}
    const under = (draft: Draft) => this.#under(draft, today)
    const blocked = block(withSafeMultiplexers(kept.draft, start.draft), carried, {under, recorded: recorded?.calls})
    const left = [...blocked.left.values()]
    const enforcing = withSafeMultiplexers(blocked.draft, start.draft)
    const draft = audit ? auditOf(start.widest, enforcing) : enforcing

    const isIdle = recorded ? this.#takesNothing(enforcing, today) : left.length === carried.length
    if (isIdle || this.#isInPlace(draft, today)) return left.length > 0 ? {skip: left.join(' ')} : undefined
    for (const one of new Set([enforcing, draft])) {
      const widening = this.#wideningOf(under(one), today)
      if (widening) throw new CannotNarrow(`With the rules of its profile rewritten, it ${describeWidening(widening)}.`)
    }
    const steps = recorded ? [{...start, cut: []}, kept, blocked] : [start, blocked]
    const notes = [...steps.flatMap((step) => step.notes), ...this.#laterDefaults(today, carried)]
    return {
      seccomp: this.#profileOf(draft),
      cut: [...new Set(steps.flatMap(({cut}) => cut))],
      notes: [...new Set(notes)],
      left,
    }
  }

  /** Whether RuntimeDefault closes every door. It can widen a profile that refuses no call but admits fewer ABIs. */
  #isEnough(today: Today): boolean {
    if (!today.every(({platform}) => hasKnownDefault(platform))) return false
    const confined = today.map((one) => underRuntimeDefault(one, this.#sets))
    const isOpen = this.#targets.some((doors) => confined.some((one) => doors.admit(one)))
    return !isOpen && !this.#wideningOf(confined, today)
  }

  #needsOn(today: Today): Needs {
    const architectures = [...new Set(today.map(({platform}) => platform.architecture))].sort()
    return remember(this.#needs, architectures.join(), () => needsOf(this.narrowing.recorded!, architectures))
  }

  #profileOf(draft: Draft): Profile {
    return remember(this.#profiles, draft, profileOf)
  }

  #under(draft: Draft, today: Today): OnPlatform[] {
    const profile = this.#profileOf(draft)
    return today.map((container) => {
      // Every runtime reads a draft's profile alike.
      const {filter} = this.#sets.profile(profile, {...container, runtime: 'containerd'})
      const {permitted} = filter
      return {
        ...container,
        confinement: 'profile',
        localhostProfile: undefined,
        filters: [filter],
        permitted,
        set: permitted,
      }
    })
  }

  #isInPlace(draft: Draft, today: Today): boolean {
    return this.#under(draft, today).every(({filters}, index) =>
      today[index]!.filters?.every(({digest}) => digest === filters![0]!.digest),
    )
  }

  /** An audit profile is replaced even so, to end its logging. */
  #takesNothing(draft: Draft, today: Today): boolean {
    const logs = ({profile}: KernelFilter) => profile.syscalls?.some(({action}) => action === LOG.action)
    const mustEndAudit = !this.narrowing.audit && today.some(({filters}) => filters?.some(logs))
    return !mustEndAudit && !this.#wideningOf(today, this.#under(draft, today))
  }

  #wideningOf(after: Today, before: Today) {
    for (const [index, container] of after.entries()) {
      const widening = this.#widenings.of(container, [before[index]!], container.platform.architecture)
      if (widening) return widening
    }
    return undefined
  }

  #laterDefaults(today: Today, carried: readonly Doors[]): string[] {
    const withoutProfile = today.filter(({localhostProfile}) => localhostProfile === undefined)
    return carried.flatMap((doors) => {
      const reach = new Reach(doors.target, this.space, 'permitted')
      return withoutProfile.flatMap((container) => laterDefaultNote(container, doors, reach, this.#sets) ?? [])
    })
  }
}

/** All that decides the answer, by value. */
function keyOf({platform, seccomp, confinement, uncertainty, capabilities, filters = []}: OnPlatform): string {
  const rules = filters.map(({digest, profile}) => [digest, profile.defaultErrnoRet, profile.defaultErrno])
  const {architecture, runtimeVersion} = platform
  return [
    architecture,
    runtimeVersion,
    seccomp === 'privileged',
    confinement,
    uncertainty,
    rules,
    ...capabilities,
  ].join(';')
}
