import assert from 'node:assert/strict'
import {aWorkload, fileOf} from '../support/objects.js'
import {report, sysched} from '../support/sysched.js'

const SHOP = ['plan', 'examples/shop.yaml', '--demo']

describe('sysched plan', () => {
  it('shows where each replica goes, and the cluster before and after', async () => {
    const [{stdout, code}, {before, after}] = await Promise.all([sysched(SHOP), report(SHOP)])
    assert.equal(code, 0)
    assert.match(stdout, /^Deployment shop\/storefront +node-a1 +2$/m)
    assert.match(stdout, new RegExp(`^ExS +${before.exs} +${after.exs}$`, 'm'))
  })

  it('changes nothing when run on its own manifests', async () => {
    const first = await sysched([...SHOP, '-o', 'manifests'])
    const second = await sysched(['plan', '-', '--demo', '-o', 'manifests'], {input: first.stdout})
    assert.match(first.stdout, /kind: Service/)
    assert.match(first.stdout, /nodeAffinity/)
    assert.equal(second.stdout, first.stdout)
  })

  it('exits 1 and says why when replicas are unplaced, also under -o manifests', async () => {
    const huge = fileOf(aWorkload('huge', {container: {resources: {requests: {cpu: '500'}}}}))
    const [table, manifests] = await Promise.all(
      ['table', 'manifests'].map((format) => sysched(['plan', huge, '--demo', '-o', format])),
    )
    assert.deepEqual([table.code, manifests.code], [1, 1])
    assert.match(table.stdout, /Insufficient\scpu/)
    assert.match(manifests.stderr, /1 of 1 replicas are unplaced/)
  })
})

describe('sysched rebalance', () => {
  it('lists moves whose gains add up to the fall in ExS', async () => {
    const args = ['rebalance', '--demo', '--max-moves', '3']
    const [{stdout}, {before, after, moves}] = await Promise.all([sysched(args), report(args)])
    assert.equal(moves.length, 3)
    assert.equal(
      before.exs - after.exs,
      moves.reduce((sum, {gain}) => sum + gain, 0),
    )
    for (const {pod, to} of moves) assert.match(stdout, new RegExp(`${pod} .* ${to} `))
  })

  it('says so when no move helps', async () => {
    assert.match((await sysched(['rebalance', '--demo', '--max-moves', '0'])).stdout, /^No move was found/)
  })
})
