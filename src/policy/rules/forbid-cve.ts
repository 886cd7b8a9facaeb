import {describeRoute, Reach} from '../../seccomp/reach.js'
import {findTargets, type Target} from '../../syscalls/catalogue.js'
import {eachContainer} from '../containers.js'
import type {Rule} from '../rule.js'
import type {ContainerOnPlatform} from '../subject.js'

export const forbidCve: Rule = {
  id: 'forbid-cve',
  severity: 'error',
  description: 'No container can reach a forbidden kernel flaw.',
  prepare({forbidCves = [], catalogue}) {
    if (forbidCves.length === 0) return undefined
    // A slip in a name should not have to wait for the cluster.
    if (catalogue) findTargets(catalogue, forbidCves)
    return (run) => {
      const {space, options} = run.cluster.measure
      const forbidden = findTargets(options.catalogue, forbidCves).map((target) => ({
        target,
        reach: new Reach(target, space, 'permitted'),
      }))
      return eachContainer((platforms) => violationOf(platforms, forbidden))(run)
    }
  },
}

function violationOf(platforms: ContainerOnPlatform[], forbidden: {target: Target; reach: Reach}[]) {
  const reached = forbidden.flatMap(({target, reach}) => {
    const [route] = platforms.flatMap((container) => reach.routes([container], container.platform.architecture))
    return route ? [{target, route}] : []
  })
  if (reached.length === 0) return undefined
  const ways = reached.map(({target, route}) => `${target.id} (it ${describeRoute(route, target)})`)
  const sources = new Set(reached.map(({route}) => route.container.source))
  return {
    message: `can reach ${ways.join('; ')}: ${[...sources].join('; ')}. Take away one thing that each flaw needs, by its profile or its capabilities.`,
    items: reached.map(({target}) => target.id).sort(),
  }
}
