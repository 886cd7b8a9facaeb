import type {Board, Budget, Item, Site} from './board.js'
import type {Random} from './random.js'

/** Shifts a few items at random. The board's caller judges the result. */
export type Propose = (board: Board, random: Random) => void

/** How many draws to spend on finding an item that has left its home. */
const DRAWS_FOR_A_MOVED_ITEM = 200

/** Moves one replica, or all that share its node, to another node. */
export const move: Propose = (board, random) => {
  const item = random.pick(board.items)!
  const target = targetFor(item, board, random)
  if (target) for (const one of partyOf(item, random)) board.shift(one, target)
}

/** Exchanges replicas between two nodes, which also works when both are full. */
const swap: Propose = (board, random) => {
  const item = random.pick(board.items)!
  const [source, target] = [item.site, targetFor(item, board, random)]
  if (!target || target === source) return
  const [going, coming] = [partyOf(item, random), partyAt(target, random)]
  // Parties of unequal size fit on full nodes only with company.
  if (going.length < coming.length && source && random.chance(0.7)) going.push(...partyAt(source, random))
  else if (coming.length < going.length && random.chance(0.7)) coming.push(...partyAt(target, random))
  // A replica in need of a node gains nothing if those that make way for it inherit its trouble.
  const isInNeed = !source || item.group.nodes < item.group.minNodes
  const refuge = isInNeed && coming[0] && random.chance(0.5) ? random.pick(coming[0].shortlist) : source
  for (const one of going) board.shift(one, target)
  for (const one of coming) board.shift(one, refuge)
}

/** Exchanges the places of two whole workloads, so that neither has to be split up on the way. */
const swapWorkloads: Propose = (board, random) => {
  const [first, second] = [random.pick(board.groups)!.items, random.pick(board.groups)!.items]
  if (first.length !== second.length || first.length > 12) return
  first.forEach((item, index) => {
    const {site} = item
    board.shift(item, second[index]!.site)
    board.shift(second[index]!, site)
  })
}

/** Exchanges all that two nodes hold. */
const swapNodes: Propose = (board, random) => {
  const item = random.pick(board.items)!
  const [source, target] = [item.site, targetFor(item, board, random)]
  if (!source || !target) return
  const [going, coming] = [[...source.items], [...target.items]]
  for (const one of going) board.shift(one, target)
  for (const one of coming) board.shift(one, source)
}

export const anyChange: Propose = (board, random) => {
  const draw = random.next()
  const propose = draw < 0.3 ? move : draw < 0.86 ? swap : draw < 0.98 ? swapWorkloads : swapNodes
  propose(board, random)
}

/** Pays for a change that overdraws the budget by sending other items back home. */
export function within(budget: Budget, propose: Propose): Propose {
  return (board, random) => {
    propose(board, random)
    for (let draws = 0; budget.left < 0 && draws < DRAWS_FOR_A_MOVED_ITEM; draws++) {
      const item = random.pick(board.items)!
      if (item.site !== item.home) for (const one of partyOf(item, random)) board.shift(one, one.home)
    }
  }
}

function targetFor(item: Item, board: Board, random: Random): Site | undefined {
  const draw = random.next()
  if (draw < 0.15) return item.home && item.site !== item.home ? item.home : random.pick(item.group.items)!.site
  return draw < 0.5 ? random.pick(board.items)!.site : random.pick(item.shortlist)
}

/** The item alone, or with its like on the same node: taking only one of them away closes no syscall. */
function partyOf(item: Item, random: Random): Item[] {
  const draw = random.next()
  if (!item.site || draw < 0.3) return [item]
  const {items, platform} = item.site
  if (draw < 0.8) return items.filter(({group}) => group === item.group)
  return items.filter(({sets}) => sets[platform] === item.sets[platform])
}

function partyAt(site: Site, random: Random): Item[] {
  const item = random.pick(site.items)
  return item ? partyOf(item, random) : []
}
