import {blocksNothing, eachContainer} from '../containers.js'
import type {Criteria, Rule} from '../rule.js'
import type {ContainerOnPlatform} from '../subject.js'

function shortcomingOf(container: ContainerOnPlatform, required: Criteria['requireProfile']): string | undefined {
  const {confinement, source, localhostProfile} = container
  switch (confinement) {
    case 'sandboxed':
      return undefined
    case 'runtime-default':
      return required === 'localhost' ? 'has only RuntimeDefault' : undefined
    case 'profile':
      return blocksNothing(container) ? `has the profile ${localhostProfile}, which blocks nothing` : undefined
    case 'audit':
      return `has the profile ${localhostProfile}, which only logs`
    case 'unresolved':
      return `has the profile ${localhostProfile ?? source}, which is unresolved`
    case 'unconfined':
      return `is unconfined (${source})`
  }
}

export const requireProfile: Rule = {
  id: 'require-profile',
  severity: 'error',
  description: 'Every container has an enforced seccomp profile.',
  prepare({requireProfile: required}) {
    if (!required) return undefined
    const remedy = `Give it an enforced Localhost profile${required === 'any' ? ' or RuntimeDefault' : ''}.`
    return eachContainer((platforms) => {
      const failing = platforms.filter((one) => shortcomingOf(one, required))
      if (!failing[0]) return undefined
      return {
        message: `${shortcomingOf(failing[0], required)}. ${remedy}`,
        // So that a baseline which accepts RuntimeDefault does not accept its loss.
        items: failing.some(({confinement}) => confinement !== 'runtime-default') ? ['unenforced'] : [],
      }
    })
  },
}
