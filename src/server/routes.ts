import {Assumptions} from '../services/serve/assumptions.js'
import type {PodListener} from '../services/serve/model.js'
import {filterRoute, prioritizeRoute} from './extender.js'
import type {Route} from './route.js'
import {mutateRoute} from './webhook.js'

/** One server's routes, which share what they assume until the watch tells them better. */
export function placementRoutes(): {routes: Record<string, Route>; podListener: PodListener} {
  const assumptions = new Assumptions()
  return {
    routes: {
      '/prioritize': (body, served) => prioritizeRoute(body, {...served, assumptions}),
      '/filter': (body, served) => filterRoute(body, {...served, assumptions}),
      '/mutate': (body, served) => mutateRoute(body, {...served, assumptions}),
    },
    podListener: {
      podSeen(pod, before) {
        if (pod.nodeName && !before?.nodeName) assumptions.settle(pod)
      },
      podGone: (pod) => assumptions.forget(pod),
    },
  }
}
