import { useState } from 'preact/hooks'
import type { FileView, VersionView } from '../../../../src/api/results.ts'
import type { FolderView } from '../../../../src/api/specs/page.ts'
import { MAX_TEXT_BYTES } from '../../../../src/limits.ts'
import { inBytes } from '../../../wording.ts'
import { useAction, useLive, useLoaded } from '../live.ts'
import { blobOf, download, MAX_DOWNLOAD_BYTES } from '../parts/bytes.ts'
import { Icon } from '../parts/icon.tsx'
import { lazy } from '../parts/lazy.tsx'
import { Banner, Empty, Pending, Problem } from '../parts/notices.tsx'
import { Badge, Command, Person, Provisional } from '../parts/text.tsx'
import { When } from '../parts/time.tsx'
import { hrefOf } from '../route.ts'
import { Lines } from './lines.tsx'

const Editor = lazy(async () => (await import('./editor.tsx')).Editor)
const MOST_VERSIONS = 100

/** What is out of the ordinary about any of these files. */
export function Marks({ of }: { of: FileView | FolderView }) {
  const has = (state: FileView['state']) => ('states' in of ? of.states.includes(state) : of.state === state)
  const { lockedBy, settled } = of
  return (
    <>
      {has('conflict') && <Badge tone="bad">conflict</Badge>}
      {has('merged') && <Badge tone="accent">merged</Badge>}
      {has('missing') && <Badge tone="warn">not here yet</Badge>}
      {lockedBy && <Badge>locked by {lockedBy}</Badge>}
      <Provisional settled={settled} />
    </>
  )
}

export function File({ me, path, file, tab }: { me: string; path: string; file?: FileView; tab?: string }) {
  const saving = useAction()
  // The editor would merge the sides of a conflict, so those are seen first.
  const [first] = useState(file?.state === 'conflict' ? 'changes' : 'edit')
  const shown = tab ?? first
  const save = () =>
    saving.run(async (session) => download(path, blobOf(await session.items('fs.cat', { path }))))
  return (
    <>
      <div class="row">
        <div class="tabs">
          {Object.entries({ edit: 'Text', changes: 'Changes' }).map(([name, label]) => (
            <a
              key={name}
              href={hrefOf({ view: 'files', subject: path, tab: name })}
              aria-current={name === shown ? 'page' : undefined}
            >
              {label}
            </a>
          ))}
        </div>
        {file && <Marks of={file} />}
        {file && file.size <= MAX_DOWNLOAD_BYTES && (
          <button class="aside" onClick={save}>
            <Icon name="download" /> Download <small>{inBytes(file.size)}</small>
          </button>
        )}
      </div>
      <Problem error={saving.error} />
      {shown === 'changes' ? (
        <Changes path={path} file={file} />
      ) : file && file.size > MAX_TEXT_BYTES ? (
        <Empty icon="file" title="This file is too large to show">
          Copy it with <Command>mesh fs get</Command>
        </Empty>
      ) : (
        <Editor me={me} path={path} />
      )}
    </>
  )
}

function Changes({ path, file }: { path: string; file?: FileView }) {
  const { data, error } = useLive('fs.log', { path })
  const [picked, setPicked] = useState<string>()
  if (!data) return <Pending error={error} />
  const versions = data.versions.slice(-MOST_VERSIONS).reverse()
  const areSides = !picked && file !== undefined && file.versions.length > 1
  const at = areSides ? undefined : (picked ?? versions.find(({ size }) => size !== null)?.entry)
  const isShown = ({ entry, current }: VersionView) => (areSides ? current : entry === at)
  return (
    <>
      {file?.state === 'conflict' && (
        <Banner tone="warn" title="These versions were written apart, and cannot be merged.">
          Get them with <Command>mesh fs get</Command> and put the one that should stand.
        </Banner>
      )}
      <div class="changes">
        <ol class="versions" aria-label="Versions">
          {versions.map((version) => (
            <li key={version.entry}>
              <button
                class="quiet"
                aria-pressed={isShown(version)}
                disabled={version.size === null}
                onClick={() => setPicked(version.entry)}
              >
                <Person name={version.author} />
                {version.size === null && <Badge>deleted</Badge>}
                {version.void && <Badge tone="bad">void</Badge>}
                <Provisional settled={version.settled} />
                <When time={version.time} />
              </button>
            </li>
          ))}
        </ol>
        <Diff key={at ?? file?.versions.join()} path={path} at={at} />
      </div>
    </>
  )
}

function Diff({ path, at }: { path: string; at?: string }) {
  const { data, error } = useLoaded((session) => session.call('fs.diff', { path, at }), path, false)
  if (!data) return <Pending error={error} />
  return <Lines text={data.diff || 'This version changed no text.'} isDiff />
}
