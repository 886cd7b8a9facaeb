import type {CheckReport} from '../../reports/check.js'

/** The further values of `check -o`. Each is loaded only when asked for. */
export const checkFormats = {
  sarif: async (report: CheckReport) => (await import('./sarif.js')).toSarif(report),
  junit: async (report: CheckReport) => (await import('./junit.js')).toJunit(report),
  github: async (report: CheckReport) => (await import('./github.js')).toWorkflowCommands(report),
  markdown: async (report: CheckReport) => (await import('./markdown.js')).toMarkdown(report),
}
