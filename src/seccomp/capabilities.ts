import type {Container} from '../kube/pod-spec.js'
import {RUNTIMES, type Runtime} from './platform.js'
import defaults from './runtime-defaults.json' with {type: 'json'}

/** From capabilities(7), without the CAP_ prefix. */
export const ALL_CAPABILITIES: ReadonlySet<string> = new Set(
  `AUDIT_CONTROL AUDIT_READ AUDIT_WRITE BLOCK_SUSPEND BPF CHECKPOINT_RESTORE CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER
  FSETID IPC_LOCK IPC_OWNER KILL LEASE LINUX_IMMUTABLE MAC_ADMIN MAC_OVERRIDE MKNOD NET_ADMIN NET_BIND_SERVICE
  NET_BROADCAST NET_RAW PERFMON SETFCAP SETGID SETPCAP SETUID SYSLOG SYS_ADMIN SYS_BOOT SYS_CHROOT SYS_MODULE SYS_NICE
  SYS_PACCT SYS_PTRACE SYS_RAWIO SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG WAKE_ALARM`.split(/\s+/),
)

const DEFAULTS = new Map(RUNTIMES.map((runtime) => [runtime, new Set(defaults[runtime].defaultCapabilities)]))

/** The container's bounding set. An unknown runtime grants what any known one would. */
export function boundingSet(container: Container, runtime: Runtime | undefined): ReadonlySet<string> {
  if (container.securityContext?.privileged) return ALL_CAPABILITIES
  if (!runtime) return new Set(RUNTIMES.flatMap((known) => [...boundingSet(container, known)]))
  const requested = container.securityContext?.capabilities
  const granted = DEFAULTS.get(runtime)!
  if (!requested) return granted

  // containerd prefixes CAP_ a second time, so such a name neither adds nor drops.
  const spell = (name: string) =>
    runtime === 'containerd' ? name.toUpperCase() : name.toUpperCase().replace(/^CAP_/, '')
  const [add, drop] = [(requested.add ?? []).map(spell), (requested.drop ?? []).map(spell)]
  const named = add.filter((name) => ALL_CAPABILITIES.has(name))
  const kept = (names: Iterable<string>) => [...names].filter((name) => !drop.includes(name))

  if (runtime === 'docker') {
    if (add.includes('ALL')) return new Set(kept(ALL_CAPABILITIES))
    return new Set([...(drop.includes('ALL') ? [] : kept(granted)), ...named])
  }
  const start = drop.includes('ALL') ? [] : add.includes('ALL') ? ALL_CAPABILITIES : granted
  return new Set(kept([...start, ...named]))
}
