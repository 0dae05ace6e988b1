import { useState } from 'preact/hooks'
import type { Output } from '../../../../src/api/operations.ts'
import { counted, inBytes } from '../../../wording.ts'
import { useLive, type Session } from '../live.ts'
import { Field, Form, Heading, Panel, type Typed } from '../parts/controls.tsx'
import { Icon } from '../parts/icon.tsx'
import { Empty, Pending } from '../parts/notices.tsx'
import { Command, Words } from '../parts/text.tsx'
import { When } from '../parts/time.tsx'
import { go, hrefOf } from '../route.ts'
import { File, Marks } from './file.tsx'

export function Files({ me, path, tab }: { me: string; path: string; tab?: string }) {
  return <Place key={path} me={me} path={path} tab={tab} />
}

function Place({ me, path, tab }: { me: string; path: string; tab?: string }) {
  const [search, setSearch] = useState('')
  const { data, error } = useLive('page.files', { path: path || undefined, search })
  const [isNaming, setNaming] = useState(false)
  const parts = path.split('/').filter(Boolean)
  const file = data?.file ?? undefined
  // One that is new or deleted has no listing, but can be edited or traced.
  const isFile = file !== undefined || tab !== undefined
  const trail = (
    <span class="trail">
      {parts.length > 0 ? <a href={hrefOf({ view: 'files' })}>Files</a> : 'Files'}
      {parts.map((part, at) => (
        <a
          key={at}
          href={
            at + 1 < parts.length
              ? hrefOf({ view: 'files', subject: parts.slice(0, at + 1).join('/') })
              : undefined
          }
        >
          <Words text={part} />
        </a>
      ))}
    </span>
  )
  if (isFile)
    return (
      <div class="view roomy">
        <Heading title={trail} />
        <File me={me} path={path} file={file} tab={tab} />
      </div>
    )

  async function create({ name = '' }: Typed, session: Session) {
    const checked = await session.call('page.text', { path: [...parts, name].join('/') })
    go({ view: 'files', subject: checked.path, tab: 'edit' })
  }
  return (
    <div class="view roomy">
      <Heading title={trail}>
        <input
          type="search"
          aria-label="Search names"
          placeholder="Search names"
          onInput={({ currentTarget }) => setSearch(currentTarget.value.trim().toLowerCase())}
        />
        <button class="primary" onClick={() => setNaming(true)}>
          <Icon name="plus" /> New text
        </button>
      </Heading>
      {!data ? (
        <Pending error={error} />
      ) : data.total === 0 && !search ? (
        <Empty icon="files" title="No files yet">
          Start a text to write together, or share a file or folder with{' '}
          <Command>mesh fs put notes.md</Command>
        </Empty>
      ) : (
        <Listing {...data} depth={parts.length} />
      )}
      {isNaming && (
        <Panel title="New text" onClose={() => setNaming(false)}>
          <Form send={create}>
            <Field label="Name">
              <input
                name="name"
                required
                autoFocus
                autoComplete="off"
                autoCapitalize="off"
                placeholder="notes.md"
              />
            </Field>
            <div class="row">
              <button class="primary">Start writing</button>
            </div>
          </Form>
        </Panel>
      )}
    </div>
  )
}

function Listing({ folders, files, total, depth }: Output<'page.files'> & { depth: number }) {
  const within = (path: string) => path.split('/').slice(depth).join('/')
  const shown = folders.length + files.length
  if (total === 0) return <Empty icon="files" title="No name matches" />
  return (
    <>
      <ul class="box listing">
        {folders.map((folder) => (
          <li key={folder.path}>
            <a class="row" href={hrefOf({ view: 'files', subject: folder.path })}>
              <Icon name={folder.private ? 'lock' : 'files'} />
              <Words text={within(folder.path)} />
              <Marks of={folder} />
              <span class="aside">{counted(folder.files, 'file')}</span>
            </a>
          </li>
        ))}
        {files.map((file) => (
          <li key={file.path}>
            <a class="row" href={hrefOf({ view: 'files', subject: file.path })}>
              <Icon name="file" />
              <Words text={within(file.path)} />
              <Marks of={file} />
              <span class="aside">
                <span class="desk-only">
                  {file.authors.join(', ')} · <When time={file.time} /> ·{' '}
                </span>
                {inBytes(file.size)}
              </span>
            </a>
          </li>
        ))}
      </ul>
      {total > shown && (
        <p class="centred muted">
          {shown} of {total.toLocaleString()} are shown. Search to find the others.
        </p>
      )}
    </>
  )
}
