import type {Warn} from '../errors/warnings.js'
import type {ObjectOf} from '../kube/kinds.js'
import type {GroupVersionKind} from '../kube/raw.js'

/** "An object of these kinds makes one of that kind from this field", as Gatekeeper's ExpansionTemplate says it. */
export interface Template {
  name: string
  applyTo: {groups?: string[]; versions?: string[]; kinds?: string[]}[]
  source: string[]
  generates: GroupVersionKind
}

const LONGEST_NAME = 63

export function appliesTo({applyTo}: Template, {group, version, kind}: GroupVersionKind): boolean {
  return applyTo.some(
    ({groups, versions, kinds}) => groups?.includes(group) && versions?.includes(version) && kinds?.includes(kind),
  )
}

/** The templates that Gatekeeper would run. Each of the others is named in a warning. */
export function usableTemplates(objects: readonly ObjectOf<'ExpansionTemplate'>[], warn: Warn): Template[] {
  const isSound = (template: Template, problem: string | undefined) => {
    const message = `ExpansionTemplate ${template.name} is not used: ${problem}.`
    if (problem) warn({code: 'InvalidExpansionTemplate', message})
    return !problem
  }
  const valid = objects.map(toTemplate).filter((template) => isSound(template, flawOf(template)))
  const followers = new Map(valid.map((one) => [one, valid.filter((next) => appliesTo(next, one.generates))]))
  return valid.filter((one) => isSound(one, leadsBack(one, followers) ? 'it forms an expansion cycle' : undefined))
}

function toTemplate({metadata, spec = {}}: ObjectOf<'ExpansionTemplate'>): Template {
  return {
    name: metadata.name,
    applyTo: spec.applyTo ?? [],
    source: spec.templateSource ? spec.templateSource.split('.') : [],
    generates: {group: '', version: '', kind: '', ...spec.generatedGVK},
  }
}

function flawOf(template: Template): string | undefined {
  const {name, applyTo, source, generates} = template
  if (name.length > LONGEST_NAME) return `its name has more than ${LONGEST_NAME} characters`
  if (source.length === 0) return 'it has no spec.templateSource'
  if (!Object.values(generates).some(Boolean)) return 'it has no spec.generatedGVK'
  if (applyTo.length === 0) return 'it has no spec.applyTo'
  return appliesTo(template, generates) ? 'it applies to the kind that it generates' : undefined
}

function leadsBack(start: Template, followers: ReadonlyMap<Template, Template[]>): boolean {
  const reached = new Set(followers.get(start))
  for (const template of reached) for (const next of followers.get(template) ?? []) reached.add(next)
  return reached.has(start)
}
