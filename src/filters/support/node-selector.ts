import type {Labels, NodeSelector} from '../../kube/fields.js'
import {meets, meetsAll} from '../../kube/selectors.js'

/** Terms are alternatives, and an empty one matches nothing. Without a `name`, matchFields are not looked at. */
export function matchesNodeSelector(selector: NodeSelector, labels: Labels, name?: string): boolean {
  return (selector.nodeSelectorTerms ?? []).some(({matchExpressions, matchFields}) => {
    if (!matchExpressions?.length && !matchFields?.length) return false
    if (!meetsAll(labels, matchExpressions)) return false
    if (name === undefined || !matchFields) return true
    return matchFields.every(
      (field) => field.key === 'metadata.name' && field.values?.length === 1 && meets(name, field),
    )
  })
}
