import { useState } from 'preact/hooks'
import type { FileView } from '../../../../src/api/results.ts'
import { counted, inBytes } from '../../../wording.ts'
import { useLive, type Session } from '../live.ts'
import { Field, Form, Heading, Panel, type Typed } from '../parts/controls.tsx'
import { Icon } from '../parts/icon.tsx'
import { Empty, Pending } from '../parts/notices.tsx'
import { Command, Words } from '../parts/text.tsx'
import { When } from '../parts/time.tsx'
import { go, hrefOf } from '../route.ts'
import { File, Marks } from './file.tsx'

const MOST_ROWS = 200

export function Files({ me, path, tab }: { me: string; path: string; tab?: string }) {
  return <Place key={path} me={me} path={path} tab={tab} />
}

function Place({ me, path, tab }: { me: string; path: string; tab?: string }) {
  const { data, error } = useLive('fs.ls', { path: path || undefined })
  const [search, setSearch] = useState('')
  const [isNaming, setNaming] = useState(false)
  const parts = path.split('/').filter(Boolean)
  const file = data?.files.find((listed) => listed.path.split('/').length === parts.length)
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
      ) : data.files.length === 0 ? (
        <Empty icon="files" title="No files yet">
          Start a text to write together, or share a file or folder with{' '}
          <Command>mesh fs put notes.md</Command>
        </Empty>
      ) : (
        <Listing files={data.files} depth={parts.length} search={search} />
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

/** What is directly in a folder, or with a search, the files anywhere under it. */
function Listing({ files, depth, search }: { files: FileView[]; depth: number; search: string }) {
  const folders = new Map<string, { path: string; inside: FileView[] }>()
  const here: [string, FileView][] = []
  for (const file of files) {
    const parts = file.path.split('/')
    const [name = '', ...deeper] = parts.slice(depth)
    const within = parts.slice(depth).join('/')
    if (search ? within.toLowerCase().includes(search) : deeper.length === 0) here.push([within, file])
    else if (!search && !folders.get(name)?.inside.push(file))
      folders.set(name, { path: parts.slice(0, depth + 1).join('/'), inside: [file] })
  }
  const total = folders.size + here.length
  if (total === 0) return <Empty icon="files" title="No name matches" />
  return (
    <>
      <ul class="box listing">
        {[...folders].slice(0, MOST_ROWS).map(([name, { path, inside }]) => (
          <li key={path}>
            <a class="row" href={hrefOf({ view: 'files', subject: path })}>
              <Icon name={inside.every((file) => file.private) ? 'lock' : 'files'} />
              <Words text={name} />
              <Marks files={inside} />
              <span class="aside">{counted(inside.length, 'file')}</span>
            </a>
          </li>
        ))}
        {here.slice(0, Math.max(0, MOST_ROWS - folders.size)).map(([name, file]) => (
          <li key={file.path}>
            <a class="row" href={hrefOf({ view: 'files', subject: file.path })}>
              <Icon name="file" />
              <Words text={name} />
              <Marks files={[file]} />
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
      {total > MOST_ROWS && (
        <p class="centred muted">
          {MOST_ROWS} of {total.toLocaleString()} are shown. Search to find the others.
        </p>
      )}
    </>
  )
}
