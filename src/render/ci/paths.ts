import {relative, sep} from 'node:path'

/** What reports have in place of a file name for `-`. */
export const STDIN_NAME = '<stdin>'

/** GitHub resolves paths against the checkout, also for a step that runs in one of its subfolders. */
function repositoryRoot(): string {
  const workspace = process.env.GITHUB_WORKSPACE
  return workspace && process.cwd().startsWith(workspace + sep) ? workspace : process.cwd()
}

/** Relative and with forward slashes, however the user wrote it. */
export function repositoryPath(file: string): string {
  return file === STDIN_NAME ? file : relative(repositoryRoot(), file).replaceAll(sep, '/')
}

export function placeOf({file, line}: {file: string | null; line: number | null}): string | undefined {
  return file === null ? undefined : `${repositoryPath(file)}:${line}`
}
