import type { FileView, LockView, TransferReport, VersionView } from '../../../src/api/results.ts'
import type { fileSpecs } from '../../../src/api/specs/files.ts'
import {
  bold,
  clock,
  counted,
  cyan,
  dim,
  facts,
  green,
  indented,
  provisional,
  red,
  relative,
  safe,
  section,
  table,
  told,
  yellow,
} from '../terminal.ts'
import { inBytes } from '../../wording.ts'
import type { Renderers } from './renderer.ts'

/** A longer list of files that went well is given as a count. */
const LISTED = 20

export function transferLines(report: TransferReport, settled?: boolean): string[] {
  const { sent, received, removed, unchanged, behind, merged, conflicts, skipped, failed } = report
  const each = (label: string, paths: readonly string[], most = LISTED) =>
    paths.length > most ? [] : paths.map((path) => [label, safe(path)])
  const tally = Object.entries({
    sent: sent.length,
    received: received.length,
    removed: removed.length,
    unchanged,
    behind: behind.length,
    failed: failed.length,
  })
  const summary = tally.flatMap(([what, count]) => (count > 0 ? [`${count} ${what}`] : [])).join(', ')
  const faults = [...skipped, ...failed]
  return [
    ...table([
      ...each(green('sent'), sent),
      ...each(green('received'), received),
      ...each(yellow('removed'), removed),
      ...each(yellow('behind'), behind),
      ...each(cyan('merged'), merged),
      ...each(red('conflict'), conflicts, Infinity),
      ...skipped.map(({ error }) => [dim('skipped'), safe(error.message)]),
      ...failed.map(({ error }) => [red(error.code), safe(error.message)]),
    ]),
    told(summary || 'No files', settled),
    ...(behind.length > 0
      ? [dim('The room has newer work on those that are behind. Bring it here with: mesh fs get <path>')]
      : []),
    ...(conflicts.length > 0
      ? [
          dim(
            'To resolve a conflict, get the file, edit it and put it; --force keeps it as it is. See both sides with: mesh fs diff <path>',
          ),
        ]
      : []),
    ...[...new Set(faults.map(({ error }) => error.hint))].map((hint) => dim(safe(hint))),
  ]
}

const STATES = { clean: () => '', merged: cyan, conflict: red, missing: yellow }

const fileTable = (files: readonly FileView[]) =>
  table(
    files.map((file) => [
      safe(file.path) + (file.executable ? '*' : ''),
      inBytes(file.size),
      file.authors.join(', '),
      relative(file.time),
      [
        STATES[file.state](file.state === 'missing' ? 'not arrived' : file.state),
        file.private && 'private',
        file.lockedBy && `locked by ${file.lockedBy}`,
        provisional(file.settled),
      ]
        .filter(Boolean)
        .join(', '),
    ]),
    ['PATH', 'SIZE', 'BY', 'WRITTEN', ''],
  )

const lockTable = (locks: readonly LockView[]) =>
  table(
    locks.map(({ path, holder, leaseEnds, fence, settled }) => [
      safe(path),
      holder,
      relative(leaseEnds),
      String(fence ?? ''),
      provisional(settled),
    ]),
    ['PATH', 'HOLDER', 'ENDS', 'FENCE', ''],
  )

const versionRow = (version: VersionView) => [
  dim(clock(version.time)),
  version.entry.slice(0, 8),
  version.author,
  version.size === null ? 'deleted' : inBytes(version.size),
  [
    version.current && green('current'),
    version.void && red(`void: ${version.void.code}`),
    provisional(version.settled),
  ]
    .filter(Boolean)
    .join(', '),
]

const accessLines: Renderers<'fs.grant'>['fs.grant'] = ({ path, private: isPrivate, access, settled }) => [
  told(`Who may now do what in ${bold(safe(path))}${isPrivate ? ', which is private' : ''}`, settled),
  ...indented(
    facts((['write', 'read', 'see', 'none'] as const).map((grade) => [grade, access[grade].join(', ')])),
  ),
]

const DIFF_COLOURS: Record<string, (line: string) => string> = { '+': green, '-': red, '@': cyan }

export const fileRenderers: Renderers<keyof typeof fileSpecs> = {
  'fs.put': (report) => transferLines(report, report.settled),
  'fs.get': (report) => transferLines(report),
  'fs.sync': (report) => transferLines(report, report.settled),
  'fs.rm': (report) => transferLines(report, report.settled),
  'fs.cat': () => [],
  'fs.open': () => [],
  'fs.save': () => [],
  'fs.ls': ({ files }) =>
    files.length > 0 ? fileTable(files) : ['No files. Share one with: mesh fs put <local>'],
  'fs.status': ({ files, conflicts, merged, missing, locks, void: voids, unsaved }) => [
    `${counted(files, 'file')}, ${conflicts.length > 0 ? red(counted(conflicts.length, 'conflict')) : 'no conflicts'}`,
    ...section(
      'In conflict',
      fileTable(conflicts),
      'Get, edit and put each. See both sides with: mesh fs diff <path>',
    ),
    ...section('Written apart, and merged', fileTable(merged)),
    ...section('Not arrived; those who wrote them have them', fileTable(missing)),
    ...section('Locks', lockTable(locks)),
    ...section(
      'Your void writes',
      table(voids.map((version) => [safe(version.path), ...versionRow(version)])),
      'Get one back with: mesh fs cat <path> --at <entry>',
    ),
    ...section(
      'Live edits that are not saved yet',
      unsaved.map(safe),
      'They are kept here, and saved as soon as grants and locks allow.',
    ),
  ],
  'fs.diff': ({ diff }) =>
    diff === ''
      ? ['No differences.']
      : diff
          .replace(/\n$/, '')
          .split(/\r?\n/)
          .map((line) => (DIFF_COLOURS[line[0] ?? ''] ?? String)(line.split('\t').map(safe).join('\t'))),
  'fs.log': ({ versions }) => table(versions.map(versionRow)),
  'fs.live': ({ url, doc, text, readOnly }) => [
    ...facts([
      ['url', url],
      ['doc', doc],
      ['text', text],
      ['access', readOnly && 'read only'],
    ]),
    dim(
      `For a y-websocket client: new WebsocketProvider(url, doc, ydoc), then ydoc.getText('${text}'). The url is a secret.`,
    ),
  ],
  'fs.lock': ({ lock, settled }) => [
    told(
      `${lock.holder} has locked ${bold(safe(lock.path))}${lock.fence === null ? '' : ` with fence ${lock.fence}`}; the lease ends ${relative(lock.leaseEnds)}`,
      settled,
    ),
  ],
  'fs.unlock': ({ settled }) => [told('Unlocked', settled)],
  'fs.request': ({ settled }) => [told('Asked the owners, and whoever holds a lock there', settled)],
  'fs.grant': accessLines,
  'fs.revoke': accessLines,
  'fs.grants': ({ grants }) =>
    table(
      grants.map((grant) => [
        safe(grant.path),
        grant.subject,
        grant.grade,
        grant.private ? 'private' : '',
        provisional(grant.settled),
      ]),
      ['PATH', 'WHO', 'GRADE', '', ''],
    ),
  fetch: (report) => [
    ...transferLines(report),
    ...(report.artifact === null ? [] : [`The delivery refers to: ${safe(report.artifact)}`]),
  ],
}
