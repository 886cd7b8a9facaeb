import type {Advisor} from '../services/serve/advisor.js'
import {filterRoute, prioritizeRoute} from './extender.js'
import {mutateRoute} from './webhook.js'

/** Answers a parsed JSON body. It throws an InputError or a FieldError for a malformed one, which makes a 400. */
export type Route = (body: unknown, advisor: Advisor) => unknown

export const ROUTES: Record<string, Route> = {
  '/prioritize': prioritizeRoute,
  '/filter': filterRoute,
  '/mutate': mutateRoute,
}
