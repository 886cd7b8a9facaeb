// Each released format has a file here that must never be regenerated, beside the dump that it was made from.
import assert from 'node:assert/strict'
import {imagesOf} from '../../../src/cluster/snapshot-images.js'
import {KINDS} from '../../../src/kube/kinds.js'
import {openCluster} from '../../../src/load/open-cluster.js'
import {aFeedback, filesSource} from '../../support/services.js'
import {ROOT} from '../../support/sysched.js'

const open = (name) => openCluster({source: filesSource(`${ROOT}test/fixtures/snapshots/${name}.json`)}, aFeedback())

function contentsOf(cluster) {
  const pods = [...cluster.pods()].sort((a, b) => a.name.localeCompare(b.name))
  const objects = KINDS.filter((kind) => kind !== 'Pod').map((kind) => cluster.list(kind))
  // This file holds neither pods' images nor profiles' architectures, and the latter leave a mark.
  const unmarked = (key, value) => (['image', 'architecturesUnrecorded'].includes(key) ? undefined : value)
  return JSON.parse(JSON.stringify({pods, objects, gaps: [...cluster.gaps]}, unmarked))
}

describe('a snapshot of format version 1', () => {
  it('opens whole', async () => {
    const [saved, source] = await Promise.all([open('version-1'), open('version-1-source')])
    assert.deepEqual(contentsOf(saved.cluster), contentsOf(source.cluster))
    assert.equal(contentsOf(saved.cluster).pods.length, 8)
    assert.deepEqual(saved.provenance, {
      context: 'example',
      createdAt: new Date('2026-12-25T08:00:00Z'),
      spo: undefined,
      skipped: [],
    })
  })
})

describe('a released snapshot with images', () => {
  for (const name of ['version-1-with-images', 'version-2']) {
    it(`opens whole as ${name}`, async () => {
      const [saved, source] = await Promise.all([open(name), open('version-1-source')])
      const imagesIn = ({cluster}) => new Map(cluster.pods().map(({name, spec}) => [name, imagesOf(spec)]))
      assert.deepEqual(contentsOf(saved.cluster), contentsOf(source.cluster))
      assert.deepEqual(imagesIn(saved), imagesIn(source))
      assert.match(imagesIn(saved).values().next().value[0], /^#/)
    })
  }
})
