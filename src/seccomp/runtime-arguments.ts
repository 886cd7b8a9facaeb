import {SOCKET_FAMILIES} from '../syscalls/sockets.js'
import {compareVersions, type Platform, type Runtime, type Version} from './platform.js'
import type {Rule} from './profile.js'
import {filtersCloneFlags} from './runtime-default.js'

export const CLONE_NEWUSER = 0x10000000
const NETLINK_AUDIT = 9

/** Releases from the first version on, up to but without the second. */
type Releases = [from: Version, before?: Version]

/** The socket families that each runtime's built-in profile refuses. containerd did so branch by branch. */
// prettier-ignore
const REFUSED_FAMILIES: Record<Runtime, Record<string, Releases[]>> = {
  containerd: {
    AF_VSOCK: [[[1, 7, 0]]],
    AF_ALG: [[[1, 7, 32], [2, 0, 0]], [[2, 0, 9], [2, 1, 0]], [[2, 2, 4], [2, 3, 0]], [[2, 3, 1]]],
  },
  'cri-o': {AF_VSOCK: [[[1, 35, 1]]]},
  docker: {AF_VSOCK: [[[24, 0, 3]]], AF_ALG: [[[29, 4, 2]]]},
}

export function cloneFlagsIndex(architecture: string): number {
  return architecture === 's390x' ? 1 : 0
}

/** What the built-in profile refuses by argument, as far as it bears on user namespaces and sockets. */
export function runtimeDefaultRefusals(
  runtime: Runtime,
  {version, architecture}: Platform,
  capabilities: ReadonlySet<string>,
): Map<string, Rule[]> {
  const refusals = new Map([['socket', socketRefusals(runtime, version, capabilities)]])
  if (filtersCloneFlags(runtime, version) && !capabilities.has('SYS_ADMIN')) {
    const index = cloneFlagsIndex(architecture)
    refusals.set('clone', [refuse({index, op: 'SCMP_CMP_MASKED_EQ', value: CLONE_NEWUSER, valueTwo: CLONE_NEWUSER})])
  }
  return refusals
}

function socketRefusals(runtime: Runtime, version: Version | undefined, capabilities: ReadonlySet<string>): Rule[] {
  const isRunning = ([from, before]: Releases) =>
    version && compareVersions(version, from) >= 0 && (!before || compareVersions(version, before) < 0)
  const families = Object.entries(REFUSED_FAMILIES[runtime])
    .filter(([, releases]) => releases.some(isRunning))
    .map(([family]) => refuse(familyIs(family)))
  if (runtime !== 'cri-o' || capabilities.has('AUDIT_WRITE')) return families
  return [...families, refuse(familyIs('AF_NETLINK'), {index: 2, op: 'SCMP_CMP_EQ', value: NETLINK_AUDIT})]
}

function familyIs(family: string) {
  return {index: 0, op: 'SCMP_CMP_EQ', value: SOCKET_FAMILIES.get(family)}
}

function refuse(...args: NonNullable<Rule['args']>): Rule {
  return {action: 'SCMP_ACT_ERRNO', args}
}
