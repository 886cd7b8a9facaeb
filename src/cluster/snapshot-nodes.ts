// How a snapshot stores nodes: a table of all but their metadata, which the nodes of a pool mostly have in common,
// and for each node a row of its name, its number in that table, and its labels.
import * as z from 'zod'
import {FieldError, under} from '../errors/field-error.js'
import {inMebibytes, MAX_SHARED_NODE_SIZE} from '../files/limits.js'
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
  const bodies = all.map(({metadata, ...body}) => body)
  const rowsOf = (numbers: number[]) =>
    all.map(({metadata}, at) => [metadata.name, numbers[at], metadata.labels ?? null])
  const table = new Table()
  const numbers = bodies.map((body) => table.numberOf(body))
  return sharesTooMuch(table.values, numbers)
    ? {nodeBodies: bodies, nodes: rowsOf([...bodies.keys()])}
    : {nodeBodies: table.values, nodes: rowsOf(numbers)}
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
  const numbers = stored.nodes.map((row) => (row as number[])[1]!)
  if (!sharesTooMuch(bodies, numbers)) return nodes
  throw new FieldError(['nodes'], `share more than the limit of ${inMebibytes(MAX_SHARED_NODE_SIZE)}`, '')
}

/** Each node keeps totals of its own, so a small file of many nodes with one huge body could take any memory. */
function sharesTooMuch(bodies: unknown[], numbers: number[]): boolean {
  const sizes = bodies.map((body) => JSON.stringify(body).length)
  const stored = sizes.reduce((sum, size) => sum + size, 0)
  return numbers.reduce((sum, number) => sum + sizes[number]!, 0) - stored > MAX_SHARED_NODE_SIZE
}

function decodeNode(row: unknown, bodies: Node[]): Node | undefined {
  if (!Array.isArray(row)) return undefined
  const [name, number, labels] = row as unknown[]
  const body = entryOf(bodies, number)
  if (typeof name !== 'string' || name === '' || !body || !(labels === null || isLabels(labels))) return undefined
  return {...body, metadata: labels ? {name, labels} : {name}}
}
