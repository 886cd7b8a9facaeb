import type {SetAside, Weights} from '../reports/common.js'

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`
}

/** The first few items, and how many more there are. */
export function someOf(items: readonly string[], most: number): string {
  return items.length > most + 1
    ? `${items.slice(0, most).join(', ')} and ${items.length - most} more`
    : items.join(', ')
}

export function formatAge(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000))
  if (seconds < 120) return plural(seconds, 'second')
  if (seconds < 2 * 3600) return plural(Math.floor(seconds / 60), 'minute')
  if (seconds < 2 * 86_400) return plural(Math.floor(seconds / 3600), 'hour')
  return plural(Math.floor(seconds / 86_400), 'day')
}

export function describeWeights(weights: Weights): string[] {
  if (weights === 'none') return []
  const source = weights === 'cve' ? 'the CVE catalogue' : '--weights-file'
  return [`ExS is weighted by ${source}. Numbers of syscalls are plain counts.`]
}

/** Every namespace is named: a tenant's among them is how a false agent shows. */
export function describeSetAside({agents, agentNamespaces, excluded, excludedNamespaces}: SetAside): string[] {
  return [
    ...(agents > 0
      ? [
          `Set aside: ${plural(agents, 'node agent pod')} in ${agentNamespaces.join(', ')}. --include-node-agents counts them.`,
        ]
      : []),
    ...(excluded > 0
      ? [`Set aside by --exclude-namespace: ${plural(excluded, 'pod')} in ${excludedNamespaces.join(', ')}.`]
      : []),
  ]
}
