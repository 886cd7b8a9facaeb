const branchesOf = (schema) => (schema.anyOf ?? schema.oneOf)?.flatMap(branchesOf) ?? [schema]

/** JSON has one kind of number. */
const typesOf = ({type = []}) => [type].flat().map((name) => (name === 'integer' ? 'number' : name))

/** One sentence for each thing that a reader of the report may rely on: fields, their types and their values. */
export function schemaPromises(schema, path) {
  const branches = branchesOf(schema)
  const types = [...new Set(branches.flatMap(typesOf))].sort()
  return [
    ...(types.length > 0 ? [`${path} is of type ${types.join(' or ')}`] : []),
    ...branches.flatMap((branch) => branchPromises(branch, path)),
  ]
}

function branchPromises({properties = {}, required = [], items, additionalProperties, ...schema}, path) {
  const values = 'const' in schema ? [schema.const] : (schema.enum ?? [])
  return [
    ...values.map((value) => `${path} can be ${JSON.stringify(value)}`),
    ...Object.entries(properties).flatMap(([name, field]) => [
      `${path}.${name}`,
      ...(required.includes(name) ? [`${path}.${name} is always there`] : []),
      ...schemaPromises(field, `${path}.${name}`),
    ]),
    ...(items ? schemaPromises(items, `${path}[]`) : []),
    ...(additionalProperties ? schemaPromises(additionalProperties, `${path}.*`) : []),
  ]
}
