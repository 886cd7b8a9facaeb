import type {Toleration} from './fields.js'
import type {Taint} from './node.js'

export function tolerates(tolerations: readonly Toleration[] | undefined, taint: Taint): boolean {
  return (tolerations ?? []).some(({key, operator, value = '', effect}) => {
    if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false
    return operator === 'Exists' || ((!operator || operator === 'Equal') && value === (taint.value ?? ''))
  })
}
