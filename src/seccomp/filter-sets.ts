import {remember} from '../kube/remember.js'
import {implementedOn} from '../syscalls/linux.js'
import type {SyscallSet, SyscallSpace} from '../syscalls/space.js'
import {RUNTIMES, type Platform, type Runtime} from './platform.js'
import type {Profile} from './profile.js'
import {auditedNames, dependsOnReader, permittedNames} from './rules.js'
import {runtimeDefaultNames} from './runtime-default.js'

export interface ProfileSets {
  /** All that the kernel lets through. */
  permitted: SyscallSet
  /** For an audit profile with an allow list: the part of that which is listed. */
  listed?: SyscallSet
}

/** Turns each kind of filter into the set of implemented calls that it lets through, once. */
export class FilterSets {
  readonly #implemented = new Map<string, {names: Set<string>; set: SyscallSet}>()
  readonly #runtimeDefaults = new Map<string, SyscallSet>()
  readonly #profiles = new WeakMap<Profile, Map<string, ProfileSets>>()

  constructor(private readonly space: SyscallSpace) {}

  unconfined({architecture}: Platform): SyscallSet {
    return this.#on(architecture).set
  }

  runtimeDefault(runtime: Runtime, platform: Platform, capabilities: ReadonlySet<string>): SyscallSet {
    const key = [platform.runtimeVersion, platform.architecture, ...capabilities].join()
    return remember(this.#runtimeDefaults, key, () =>
      this.#setOf(runtimeDefaultNames(runtime, platform, capabilities), platform),
    )
  }

  profile(profile: Profile, platform: Platform, capabilities: ReadonlySet<string>): ProfileSets {
    const varies = dependsOnReader(profile)
    const key = varies
      ? [platform.architecture, platform.runtime, platform.kernel, ...capabilities].join()
      : platform.architecture
    const known = remember(this.#profiles, profile, () => new Map<string, ProfileSets>())
    return remember(known, key, () => {
      // An unknown runtime may read the profile in any of the known ways.
      const runtimes = varies && !platform.runtime ? RUNTIMES : [platform.runtime ?? 'containerd']
      const readers = runtimes.map((runtime) => ({runtime, platform, capabilities}))
      const permitted = readers.flatMap((reader) => permittedNames(profile, reader))
      const audited = readers.map((reader) => auditedNames(profile, reader))
      const listed = audited.every(Boolean) ? new Set(audited.flat()) : undefined
      return {
        permitted: this.#setOf(permitted, platform),
        listed:
          listed &&
          this.#setOf(
            permitted.filter((name) => listed.has(name)),
            platform,
          ),
      }
    })
  }

  #setOf(names: string[], {architecture}: Platform): SyscallSet {
    const implemented = this.#on(architecture).names
    return this.space.of(names.filter((name) => implemented.has(name)))
  }

  #on(architecture: string) {
    return remember(this.#implemented, architecture, () => {
      const names = new Set(implementedOn(architecture))
      return {names, set: this.space.of(names)}
    })
  }
}
