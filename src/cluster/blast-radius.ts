import {isNodeAgent, type Pod} from '../kube/pod.js'
import {remember} from '../kube/remember.js'
import type {PodSyscalls} from '../seccomp/effective.js'
import type {Reach, Route} from '../seccomp/reach.js'
import type {Cluster} from './cluster.js'
import type {NodeInfo} from './node-info.js'

/** Whether a pod enters the main counts, or else why not. */
export type Standing = 'counted' | 'agent' | 'excluded'

/** Pods that are alike in what they can do and in their standing, so that one verdict serves them all. */
export interface Cohort {
  syscalls: PodSyscalls
  architecture: string
  standing: Standing
  pods: Pod[]
  /** For each pod, the place of its node in the census. */
  places: number[]
}

/** The cluster's pods, sorted once for any number of targets. */
export interface Census {
  nodes: {node: NodeInfo; counted: number}[]
  cohorts: Cohort[]
}

export interface Radius {
  nodes: NodeInfo[]
  carriers: number
  bystanders: number
}

export interface Blast {
  counted: Radius
  /** With the pods that are set aside. */
  whole: Radius
  carriers: {cohort: Cohort; routes: Route[]}[]
  /** The pods, of any standing, that are no carriers unless io_uring does the work of a call. */
  detours: number
}

export function takeCensus(cluster: Cluster): Census {
  const {measure} = cluster
  const standingOf = (pod: Pod): Standing => {
    if (measure.counts(pod)) return 'counted'
    return isNodeAgent(pod) && !measure.countsAgents ? 'agent' : 'excluded'
  }
  const bySyscalls = new Map<PodSyscalls, Partial<Record<Standing, Cohort>>>()
  const linuxNodes = cluster.nodes().filter(({scored}) => scored)
  const nodes = linuxNodes.map((node, place) => {
    const {architecture} = node.platform
    let counted = 0
    for (const pod of node.pods) {
      const [syscalls, standing] = [node.syscallsOf(pod.spec), standingOf(pod)]
      const alike = remember(bySyscalls, syscalls, (): Partial<Record<Standing, Cohort>> => ({}))
      const cohort = (alike[standing] ??= {syscalls, architecture, standing, pods: [], places: []})
      cohort.pods.push(pod)
      cohort.places.push(place)
      if (standing === 'counted') counted++
    }
    return {node, counted}
  })
  return {nodes, cohorts: [...bySyscalls.values()].flatMap((alike) => Object.values(alike))}
}

export function blastOf({nodes, cohorts}: Census, reach: Reach): Blast {
  const [counted, whole] = [new Int32Array(nodes.length), new Int32Array(nodes.length)]
  const carriers: Blast['carriers'] = []
  let detours = 0
  for (const cohort of cohorts) {
    const {syscalls, architecture, standing, places} = cohort
    const routes = reach.routes(syscalls.containers, architecture)
    if (routes.length === 0) {
      if (reach.hasDetour(syscalls.containers, architecture)) detours += places.length
      continue
    }
    carriers.push({cohort, routes})
    for (const place of places) {
      whole[place]!++
      if (standing === 'counted') counted[place]!++
    }
  }
  return {
    counted: radiusOf(nodes, counted, (entry) => entry.counted),
    whole: radiusOf(nodes, whole, ({node}) => node.pods.size),
    carriers,
    detours,
  }
}

function radiusOf(
  nodes: Census['nodes'],
  carriersByPlace: Int32Array,
  podsOn: (entry: Census['nodes'][number]) => number,
): Radius {
  const radius: Radius = {nodes: [], carriers: 0, bystanders: 0}
  nodes.forEach((entry, place) => {
    const carriers = carriersByPlace[place]!
    if (carriers === 0) return
    radius.nodes.push(entry.node)
    radius.carriers += carriers
    radius.bystanders += podsOn(entry) - carriers
  })
  return radius
}
