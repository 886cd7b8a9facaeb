// Labels and selectors as index keys: `key=value` for a value, and the bare key for its presence.
import type {LabelSelector, Labels} from '../../kube/fields.js'

export function valueTokens(labels: Labels): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`)
}

/** A pod that the selector matches has one token of each list. */
export function requiredValues({matchLabels = {}, matchExpressions = []}: LabelSelector): string[][] {
  const choices = matchExpressions
    .filter(({operator}) => operator === 'In')
    .map(({key, values}) => [...new Set(values)].map((value) => `${key}=${value}`))
  return [...valueTokens(matchLabels).map((token) => [token]), ...choices]
}

/** The same, for keys that may have any value. */
export function requiredKeys({matchExpressions = []}: LabelSelector): string[][] {
  return matchExpressions.filter(({operator}) => operator === 'Exists').map(({key}) => [key])
}

export function isEmptySelector({matchLabels = {}, matchExpressions = []}: LabelSelector): boolean {
  return Object.keys(matchLabels).length === 0 && matchExpressions.length === 0
}
