import * as z from 'zod'

/** As in Go, null and empty text are the same as absent. */
function optional<T>(schema: z.ZodType<T>) {
  return z.preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional()).optional()
}

const text = optional(z.string())
const flag = optional(z.boolean())

const cluster = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: optional(z.array(z.object({name: text, extension: z.unknown().optional()}))),
})

const exec = z.object({
  apiVersion: text,
  command: text,
  args: optional(z.array(z.string())),
  env: optional(z.array(z.object({name: z.string(), value: text}))),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: optional(z.enum(['Never', 'IfAvailable', 'Always'])),
})

const user = z.object({
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  as: text,
  'as-uid': text,
  'as-groups': optional(z.array(z.string())),
  'as-user-extra': optional(z.record(z.string(), z.array(z.string()))),
  'auth-provider': optional(z.object({name: z.string(), config: optional(z.record(z.string(), z.unknown()))})),
  exec: optional(exec),
})

const context = z.object({cluster: text, user: text, namespace: text})

export const kubeconfigSchema = z.object({
  'current-context': text,
  clusters: optional(z.array(z.object({name: text, cluster: optional(cluster)}))),
  users: optional(z.array(z.object({name: text, user: optional(user)}))),
  contexts: optional(z.array(z.object({name: text, context: optional(context)}))),
})

export type KubeconfigFile = z.infer<typeof kubeconfigSchema>
export type ClusterEntry = z.infer<typeof cluster>
export type UserEntry = z.infer<typeof user>
export type ContextEntry = z.infer<typeof context>
export type ExecEntry = z.infer<typeof exec>
