import {posix} from 'node:path'
import QuickLRU from 'quick-lru'
import type {ObjectLookup} from '../kube/kinds.js'
import {describeKubescapeProfile, filesOf, type KubescapeProfile} from '../kube/kubescape-profile.js'
import {remember} from '../kube/remember.js'
import {fileNameOf, localhostPathOf, type SeccompProfile} from '../kube/seccomp-profile.js'
import {parseProfileFile} from './profile-file.js'
import type {ResolvedProfile} from './profile.js'
import {lineageOf, renderSpoProfile} from './spo-profile.js'

/** The files of a copy of the kubelet's seccomp folder, by relative path. */
export type SeccompFiles = ReadonlyMap<string, {json: unknown} | {problem: string}>

type ProfileObject = SeccompProfile | KubescapeProfile

interface Found {
  answer: ResolvedProfile
  sources: ProfileObject[]
  /** The lists of profiles among which those were last looked for. */
  spo: readonly SeccompProfile[]
  kubescape: readonly KubescapeProfile[]
}

/** Finds what a `localhostProfile` path stands for. While its sources stay the same, so does the answer's identity. */
export class ProfileFinder {
  readonly #answers = new QuickLRU<string, Found>({maxSize: 20_000})
  #indexed?: readonly SeccompProfile[]
  #byPath = new Map<string, SeccompProfile[]>()
  #byFileName = new Map<string, SeccompProfile[]>()
  readonly #kubescapeIndexes = new WeakMap<readonly KubescapeProfile[], Map<string, KubescapeProfile[]>>()

  constructor(
    private readonly objects: ObjectLookup,
    private readonly files?: SeccompFiles,
  ) {}

  find(givenPath: string): ResolvedProfile {
    const path = posix.normalize(givenPath)
    const [spo, kubescape] = [this.objects.list('SeccompProfile'), this.objects.list('KubescapeProfile')]
    const known = this.#answers.get(path)
    if (known?.spo === spo && known.kubescape === kubescape) return known.answer
    const sources = this.objectsBehind(path)
    const isSame = known?.sources.length === sources.length && known.sources.every((one, at) => one === sources[at])
    const answer = isSame ? known.answer : this.#resolve(path)
    this.#answers.set(path, {answer, sources, spo, kubescape})
    return answer
  }

  /** The objects that claim this path, and their bases. */
  objectsBehind(givenPath: string): ProfileObject[] {
    const path = posix.normalize(givenPath)
    return [...this.#lineagesAt(path).flat(), ...this.#kubescapeProfilesAt(path)]
  }

  /** All that is written about this path, to tell an edit even of what cannot be resolved. */
  definitionOf(givenPath: string): string {
    const path = posix.normalize(givenPath)
    const file = this.files?.get(path)
    return JSON.stringify([
      this.#lineagesAt(path).flatMap((lineage) => lineage.map(({spec}) => spec)),
      this.#kubescapeProfilesAt(path).flatMap((one) => filesOf(one).filter((entry) => entry.path === path)),
      file && 'json' in file && file.json,
    ])
  }

  #lineagesAt(path: string): SeccompProfile[][] {
    return this.#spoProfilesAt(path).map((one) => lineageOf(one, this.objects))
  }

  #kubescapeProfilesAt(path: string): KubescapeProfile[] {
    return remember(this.#kubescapeIndexes, this.objects.list('KubescapeProfile'), indexByPath).get(path) ?? []
  }

  #spoProfilesAt(path: string): SeccompProfile[] {
    this.#index()
    const exact = this.#byPath.get(path)
    if (exact) return exact
    const match = /^operator\/(?:([^/]+)\/)?([^/]+)$/.exec(path)
    const namesakes = this.#byFileName.get(match?.[2] ?? '') ?? []
    const within = (namespace?: string) =>
      namesakes.filter(({metadata}) => (metadata.namespace || undefined) === namespace)
    const sameScope = within(match?.[1])
    if (sameScope.length > 0) return sameScope
    // Clusters that upgraded SPO have pods with the namespaced path of what is now a cluster-scoped profile.
    if (match?.[1]) return within(undefined)
    return namesakes.length === 1 && !namesakes[0]!.status?.localhostProfile ? namesakes : []
  }

  #resolve(path: string): ResolvedProfile {
    const rendered = [
      ...this.#lineagesAt(path).map(renderSpoProfile),
      ...this.#kubescapeProfilesAt(path).flatMap((one) => renderKubescapeProfile(one, path)),
    ]
    const written = rendered.filter((one) => 'candidates' in one)
    if (written.length > 0 && written.length === rendered.length) {
      const origin = written.map((one) => one.origin).join(' or ')
      const caveat = written.length > 1 ? `${origin} may be in the file ${path}, so both count.` : written[0]!.caveat
      return {candidates: written.flatMap(({candidates}) => candidates), origin, caveat}
    }
    const file = this.files?.get(path)
    if (file)
      return 'json' in file
        ? parseProfileFile(path, file.json)
        : {problem: `its file under --seccomp-dir is unusable: ${file.problem}`}
    const advice = this.files ? 'nor does a file under --seccomp-dir' : 'and no --seccomp-dir is given'
    const isKubescapeRefused = this.objects.gaps.get('KubescapeProfile') === 'forbidden'
    const unread =
      this.objects.whyUnread('SeccompProfile') ?? (isKubescapeRefused && "reading Kubescape's is forbidden")
    const problem = `no SeccompProfile has that path${unread ? ` (${unread})` : ''}, ${advice}. If the file comes from a ConfigMap, save it at that path under --seccomp-dir`
    return rendered.find((one) => 'problem' in one) ?? {problem}
  }

  #index(): void {
    const profiles = this.objects.list('SeccompProfile')
    if (profiles === this.#indexed) return
    this.#indexed = profiles
    this.#byPath = new Map()
    this.#byFileName = new Map()
    const add = (index: Map<string, SeccompProfile[]>, key: string, one: SeccompProfile) =>
      index.set(key, [...(index.get(key) ?? []), one])
    for (const one of profiles) {
      add(this.#byPath, localhostPathOf(one), one)
      add(this.#byFileName, fileNameOf(one.metadata.name), one)
    }
  }
}

function indexByPath(profiles: readonly KubescapeProfile[]): Map<string, KubescapeProfile[]> {
  const index = new Map<string, KubescapeProfile[]>()
  for (const one of profiles) {
    for (const path of new Set(filesOf(one).map((file) => file.path))) remember(index, path, () => []).push(one)
  }
  return index
}

function renderKubescapeProfile(profile: KubescapeProfile, path: string): ResolvedProfile[] {
  const origin = describeKubescapeProfile(profile)
  return filesOf(profile)
    .filter((file) => file.path === path)
    .map(({rules}) => (rules ? {candidates: [rules], origin} : {problem: `${origin} has no readable rules for it`}))
}
