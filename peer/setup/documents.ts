import { isDeepStrictEqual } from 'node:util'
import { applyEdits, modify, parse, printParseErrorCode, type ParseError } from 'jsonc-parser'
import { getStaticTOMLValue, parseTOML, ParseError as TomlError, type AST } from 'toml-eslint-parser'

/** The name under which a client lists the server. */
const SERVER = 'meshlog'

export type Server = Record<string, string | string[]>

/** Says why a document cannot be changed. The caller knows which file it is. */
export class Unmergeable extends Error {}

const isTable = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

const newlineOf = (text: string) => (text.includes('\r\n') ? '\r\n' : '\n')

/** After a blank line, in the text's own line endings. */
function appended(text: string, addition: string): string {
  const gap = text === '' || /\n\r?\n$/.test(text) ? '' : text.endsWith('\n') ? '\n' : '\n\n'
  return text + (gap + addition).replaceAll('\n', newlineOf(text))
}

/** Our entry in a parsed configuration, if it has one. */
function entryIn(config: unknown, list: string): Record<string, unknown> | undefined {
  const servers = isTable(config) ? (config[list] ?? {}) : undefined
  if (!isTable(servers)) throw new Unmergeable(`has no place for a table of ${list}`)
  const entry = servers[SERVER]
  if (entry === undefined || (isTable(entry) && Array.isArray(entry.args) && entry.args.includes('mcp')))
    return entry
  throw new Unmergeable(`has another server called ${SERVER}`)
}

const differing = (server: Server, entry: Record<string, unknown> = {}) =>
  Object.entries(server).filter(([key, value]) => !isDeepStrictEqual(entry[key], value))

function parseJson(text: string): unknown {
  const errors: ParseError[] = []
  const config: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
  if (!errors[0]) return config ?? {}
  const line = text.slice(0, errors[0].offset).split('\n').length
  throw new Unmergeable(`is not JSON: ${printParseErrorCode(errors[0].error)} in line ${line}`)
}

/** Changes only the text of what differs, so comments, order and other settings stay. */
export function withJsonServer(text: string, server: Server): string {
  const list = 'mcpServers'
  const entry = entryIn(parseJson(text), list)
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  '
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: newlineOf(text) }
  // In front, since an insertion at the end would come between the last line and its comment.
  const set = (text: string, path: string[], value: unknown) =>
    applyEdits(
      text,
      modify(text, [list, SERVER, ...path], value, { formattingOptions, getInsertionIndex: () => 0 }),
    )
  const start = text.trim() === '' ? `{}${newlineOf(text)}` : text
  const merged = entry
    ? differing(server, entry).reduce((text, [key, value]) => set(text, [key], value), start)
    : set(start, [], server)
  if (differing(server, entryIn(parseJson(merged), list)).length === 0) return merged
  throw new Unmergeable(`has ${list}, or a key in it, twice`)
}

function parseToml(text: string, fault: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: '1.1' })
  } catch (error) {
    throw error instanceof TomlError
      ? new Unmergeable(`${fault}: ${error.message} in line ${error.lineNumber}`)
      : error
  }
}

/** JSON's strings, and lists of them, are TOML too. */
const tomlValue = (value: string | string[]): string =>
  Array.isArray(value) ? `[${value.map(tomlValue).join(', ')}]` : JSON.stringify(value)

export function withTomlServer(text: string, server: Server): string {
  const list = 'mcp_servers'
  const document = parseToml(text, 'is not TOML')
  const entry = entryIn(getStaticTOMLValue(document), list)
  if (!entry) {
    const lines = Object.entries(server).map(([key, value]) => `${key} = ${tomlValue(value)}\n`)
    const merged = appended(text, `[${list}.${SERVER}]\n${lines.join('')}`)
    parseToml(merged, `cannot take a table [${list}.${SERVER}]`)
    return merged
  }
  const [change] = differing(server, entry)
  if (!change) return text
  const table = document.body[0].body.find(
    (node): node is AST.TOMLTable =>
      node.type === 'TOMLTable' && isDeepStrictEqual(node.resolvedKey, [list, SERVER]),
  )
  const pair = table?.body.find(({ key }) => isDeepStrictEqual(getStaticTOMLValue(key), [change[0]]))
  if (!pair) throw new Unmergeable(`has no ${change[0]} under a heading [${list}.${SERVER}]`)
  const [start, end] = pair.value.range
  return withTomlServer(text.slice(0, start) + tomlValue(change[1]) + text.slice(end), server)
}

const BEGIN = '<!-- meshlog: `mesh agent setup` rewrites this section -->'
const END = '<!-- /meshlog -->'

/** Adds the section, or rewrites it where it is. */
export function withSection(text: string, body: string): string {
  const section = `${BEGIN}\n\n${body}\n${END}`
  const [start, end] = [text.lastIndexOf(BEGIN), text.lastIndexOf(END)]
  if (start < 0 && end < 0) return appended(text, `${section}\n`)
  if (start < 0 || end < start)
    throw new Unmergeable('has only one of the two comments around its meshlog section')
  return text.slice(0, start) + section.replaceAll('\n', newlineOf(text)) + text.slice(end + END.length)
}
