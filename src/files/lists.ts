import {isFields, isName, type Fields} from './records.js'

export interface ItemType {
  kind: string
  apiVersion: string
}

export const isListKind = (kind: unknown): kind is string => typeof kind === 'string' && kind.endsWith('List')

/** Go writes a list with no items as `items: null`. A custom kind may end in List and be none. */
export function isList({kind, items}: Fields): boolean {
  return isListKind(kind) && (items === null || Array.isArray(items))
}

/** What the items of a typed list such as PodList are. A plain List does not say. */
export function itemTypeOf({kind, apiVersion}: Fields): ItemType | undefined {
  if (!isListKind(kind) || kind === 'List' || !isName(apiVersion)) return undefined
  return {kind: kind.slice(0, -'List'.length), apiVersion}
}

export const hasType = (value: unknown): boolean => isFields(value) && isName(value.kind) && isName(value.apiVersion)

export function withType(item: Fields, type: ItemType | undefined): Fields {
  if (!type || (item.kind && item.apiVersion)) return item
  const inherited = {apiVersion: item.apiVersion || type.apiVersion, kind: item.kind || type.kind}
  return {...inherited, ...item, ...inherited}
}
