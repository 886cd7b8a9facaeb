import assert from 'node:assert/strict'
import * as z from 'zod'
import {commandSnapshot} from '../../scripts/contract/commands.js'
import {committedContract, losses, writeContract} from '../../scripts/contract/files.js'
import {scratchFolder} from '../support/scratch.js'

const name = z.string()
const withRow = (fields) => ({'docs/schemas/r.json': z.toJSONSchema(z.object({rows: z.array(z.object(fields))}))})

function withFlags(flags, command = 'score') {
  const named = Object.fromEntries(Object.entries(flags).map(([name, flag]) => [name, {name, ...flag}]))
  return {'command-snapshot.json': commandSnapshot({commands: {[command]: {aliases: [], flags: named}}})}
}

describe('what a change to the public surface loses', () => {
  const cases = [
    ['a nested field', withRow({name}), withRow({}), 'r report: .rows[].name'],
    [
      'a field of a nullable object',
      withRow({a: z.object({name}).nullable()}),
      withRow({a: z.object({}).nullable()}),
      'r report: .rows[].a.name',
    ],
    [
      'a field made optional',
      withRow({name}),
      withRow({name: name.optional()}),
      'r report: .rows[].name is always there',
    ],
    [
      'a field made nullable',
      withRow({name}),
      withRow({name: name.nullable()}),
      'r report: .rows[].name is of type string',
    ],
    ['a value', withRow({a: z.enum(['x', 'y'])}), withRow({a: z.enum(['x'])}), 'r report: .rows[].a can be "y"'],
    ['a whole report', withRow({name}), {}, 'r report: .rows'],
    ['a command', withFlags({}), withFlags({}, 'rank'), 'command score'],
    ['a flag', withFlags({top: {}}), withFlags({}), 'score --top'],
    [
      'a short flag given to another flag',
      withFlags({a: {char: 'n'}, b: {}}),
      withFlags({a: {}, b: {char: 'n'}}),
      'score -n for --a',
    ],
    ['an option', withFlags({o: {options: ['json', 'yaml']}}), withFlags({o: {options: ['json']}}), 'score --o=yaml'],
  ]
  for (const [what, before, after, want] of cases) {
    it(`names ${what}`, () => assert.ok(losses(before, after).includes(want), losses(before, after).join('\n')))
  }

  it('is nothing when fields, values, flags and options are added', () => {
    const before = {...withRow({a: z.enum(['x'])}), ...withFlags({o: {options: ['json']}})}
    const after = {...withRow({a: z.enum(['x', 'y']), name}), ...withFlags({o: {options: ['json', 'yaml']}, top: {}})}
    assert.deepEqual(losses(before, after), [])
  })

  it('stops regeneration before any file is written', () => {
    const root = scratchFolder()
    writeContract(root, {...withRow({name}), ...withFlags({top: {}})})
    const before = committedContract(root)
    assert.deepEqual(writeContract(root, {...withRow({name, more: name}), ...withFlags({})}), ['score --top'])
    assert.deepEqual(committedContract(root), before)
  })
})
