// How a snapshot stores nodes: a table of all but their metadata, which the nodes of a pool mostly have in common,
// and for each node a row of its name, its number in that table, and its labels.
import * as z from 'zod'
import {FieldError, under} from '../errors/field-error.js'
import {inMebibytes, MAX_NODE_BODIES_SIZE} from '../files/limits.js'
import {expectUses} from '../kube/decode.js'
import type {ObjectOf} from '../kube/kinds.js'
import {node} from '../kube/node.js'
import {projectSnapshotObject} from '../kube/project.js'
import {isMap} from '../kube/raw.js'
import {damaged, entryOf, isLabels, longList, Table} from './snapshot-tables.js'

type Node = ObjectOf<'Node'>

export const storedNodes = z.object({nodeBodies: longList, nodes: longList})
type StoredNodes = z.infer<typeof storedNodes>

export function encodeNodes(all: readonly Node[]): StoredNodes {
  const bodies = new Table()
  const nodes = all.map(({metadata: {name, labels}, ...body}) => [name, bodies.numberOf(body), labels ?? null])
  return {nodeBodies: bodies.values, nodes}
}

/** Throws a FieldError. */
export function decodeNodes(stored: StoredNodes): Node[] {
  expectUses(node, stored.nodeBodies.length)
  const bodies = stored.nodeBodies.map((body, index) =>
    isMap(body)
      ? under(['nodeBodies', index], () => projectSnapshotObject('Node', {...body, metadata: {name: 'any'}}) as Node)
      : damaged(['nodeBodies', index]),
  )
  const nodes = stored.nodes.map((row, index) => decodeNode(row, bodies) ?? damaged(['nodes', index]))
  limitExpansion(stored.nodes as [string, number][], bodies)
  return nodes
}

/** Each node keeps totals of its own, so a small file of many nodes with one huge body could take any memory. */
function limitExpansion(rows: [name: string, body: number][], bodies: Node[]): void {
  const sizes = bodies.map((body) => JSON.stringify(body).length)
  if (rows.reduce((sum, row) => sum + sizes[row[1]]!, 0) <= MAX_NODE_BODIES_SIZE) return
  const limit = inMebibytes(MAX_NODE_BODIES_SIZE)
  throw new FieldError(['nodes'], `come to more than the limit of ${limit}, with what they share counted for each`, '')
}

function decodeNode(row: unknown, bodies: Node[]): Node | undefined {
  if (!Array.isArray(row)) return undefined
  const [name, number, labels] = row as unknown[]
  const body = entryOf(bodies, number)
  if (typeof name !== 'string' || name === '' || !body || !(labels === null || isLabels(labels))) return undefined
  return {...body, metadata: labels ? {name, labels} : {name}}
}
