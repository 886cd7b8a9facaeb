import type {Cluster} from '../../cluster/cluster.js'
import type {NodeInfo} from '../../cluster/node-info.js'
import type {Pod} from '../../kube/pod.js'
import {anneal, stepsFor} from './anneal.js'
import {buildBoard, type Team} from './build-board.js'
import type {Propose} from './moves.js'
import {Relations} from './relations.js'

/**
 * Looks for a better node for each pod than its `start`. The cluster must hold none of them, and is left as it was.
 * The same input gives the same answer.
 */
export function search(cluster: Cluster, teams: readonly Team[], propose: Propose): Map<Pod, NodeInfo | undefined> {
  const board = buildBoard(cluster, teams)
  const areRunning = board.items.some(({home}) => home)
  const relations = new Relations(board, cluster, !areRunning)
  // Under a budget of moves a step costs twice as much, and far fewer arrangements are within reach.
  const steps = stepsFor(board.items.length) / (areRunning ? 2 : 1)
  anneal(board, {propose, steps, confirm: relations.confirm})
  relations.close()
  return new Map(board.items.map(({pod, site}) => [pod, site?.node]))
}
