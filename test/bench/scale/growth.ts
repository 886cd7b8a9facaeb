// How each command's time grows with the cluster, and what the searching ones cost beside score.
import {join} from 'node:path'
import {inTurn, ratio, sysched} from './measure.js'

export async function growth({folder, snapshotOf, manifestsOf}, rounds) {
  for (const constrained of [false, true]) {
    const label = constrained ? 'Constrained' : 'Plain'
    const snapshots = [await snapshotOf(150_000, {constrained}), await snapshotOf(15_000, {constrained})]
    const many = manifestsOf(200, {constrained})
    const commands = [
      {name: 'score', args: ['score', manifestsOf(1, {constrained})]},
      {name: 'nodes', args: ['nodes']},
      {name: 'snapshot', args: ['snapshot', join(folder, 'copy.json.gz')]},
      {name: 'blast-radius', args: ['blast-radius']},
      {name: 'check of 200', args: ['check', many], searches: true},
      {name: 'plan of 200', args: ['plan', many], searches: true},
      {name: 'rebalance of 100', args: ['rebalance', '--max-moves', '100'], searches: true},
    ]
    const results = await inTurn(
      rounds,
      commands.flatMap(({args}) => snapshots.map((path) => sysched(...args, '--snapshot', path))),
    )
    commands.forEach(({name, searches}, index) => {
      const [large, small] = results.slice(2 * index)
      ratio(`${label}: time of ${name}, 150000 / 15000 pods`, large.seconds, small.seconds, 's', {most: 12})
      if (searches) ratio(`${label}: time, ${name} / score`, large.seconds, results[0].seconds, 's', {most: 10})
    })
  }
}
