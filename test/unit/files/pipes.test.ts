import assert from 'node:assert/strict'
import {scratchFile} from '../../support/scratch.js'
import {program, shell} from './child.js'
import {podYaml} from './reading.js'

describe('standard input and pipes', () => {
  let reader
  before(() => {
    reader = program(`
      import {readDump} from './dump.js'
      import {readManifests} from './manifests.js'
      const show = ({metadata}, {file}) => console.log(metadata.name, file.replace(/\\d+$/, 'N'))
      try {
        for (const [how, path] of process.argv.slice(2).map((word) => word.split('='))) {
          if (how === 'dump') await readDump(path, {object: show})
          else for (const {value, locate} of await readManifests(path.split(','))) show(value, locate())
        }
      } catch (error) {
        console.log(error.code)
      }`)
  })

  for (const [sentence, line, expected] of [
    ['reads manifests from -', 'cat "$2" | "$NODE" "$1" manifests=-', 'a <stdin>'],
    ['reads a gzipped dump from -', 'gzip < "$2" | "$NODE" "$1" dump=-', 'a <stdin>'],
    ['reads manifests from a pipe with a path', '"$NODE" "$1" manifests=<(cat "$2")', 'a /dev/fd/N'],
    ['reads a dump from a pipe with a path', '"$NODE" "$1" dump=<(cat "$2")', 'a /dev/fd/N'],
    ['refuses the empty output of a failed command', 'false | "$NODE" "$1" manifests=-', 'EmptyInput'],
    ['refuses - twice', '"$NODE" "$1" manifests=-,- < "$2"', 'StdinTwice'],
    ['refuses - for both manifests and dump', '"$NODE" "$1" manifests=- dump=- < "$2"', 'a <stdin>\nStdinTwice'],
    ['stops reading a pipe that never ends', 'yes 2>/dev/null | "$NODE" "$1" manifests=-', 'InputTooLarge'],
  ]) {
    it(sentence, async () => {
      assert.equal((await shell(line, reader, scratchFile('a.yaml', podYaml('a')))).stdout, expected)
    })
  }
})

describe('a dump larger than the heap', () => {
  for (const [format, head, item, tail] of [
    [
      'JSON',
      '{"items": [',
      '{"apiVersion": "v1", "kind": "Pod", "name": "NAME", "note": "NOTE"},',
      '{"kind": "End"}], "kind": "List"}',
    ],
    [
      'YAML',
      'items:\n',
      '- apiVersion: v1\n  kind: Pod\n  name: NAME\n  note: |\n    NOTE\n',
      '- kind: End\nkind: List\n',
    ],
  ]) {
    it(`is read as ${format}, though the names of its items are kept`, async () => {
      const reader = program(`
        import {readDumpSource} from './dump.js'
        const [head, item, tail] = ${JSON.stringify([head, item, tail])}
        async function* open() {
          yield Buffer.from(head)
          for (let n = 0; n < 2000; n++) yield Buffer.from(item.replace('NAME', 'a-pod-with-a-long-name-' + n).replace('NOTE', 'x'.repeat(16_000)))
          yield Buffer.from(tail)
        }
        const names = []
        await readDumpSource({name: 'dump', open}, {object: ({name}) => names.push(name)})
        console.log(names.length)`)
      assert.equal((await shell('"$NODE" --max-old-space-size=20 "$1"', reader)).stdout, '2001')
    })
  }
})
