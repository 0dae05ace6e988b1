import { basename } from 'node:path'
import { MeshError } from '../../errors.ts'
import { contentFrom, piecesOf } from '../../files/content.ts'
import { encodeListing, type Listing } from '../../files/evidence.ts'
import { isExecutable } from '../../files/local-file.ts'
import { isWithheld, LocalFolder, statOf } from '../../files/local-folder.ts'
import { caseless, faultIn, pathFrom } from '../../files/path.ts'
import { MAX_LISTING_BYTES } from '../../limits.ts'
import type { Content } from '../../room/file-records.ts'
import { authorOf } from '../../room/fold.ts'
import { utteranceOf } from '../../room/performatives.ts'
import { histories } from '../../room/records.ts'
import type { Call, Handlers } from '../call.ts'
import { taskNamed } from '../lookup.ts'
import type { OnDisk } from '../share/copies.ts'
import { eachFile, place } from '../share/download.ts'
import { ingest } from '../share/upload.ts'
import { loggedIn } from '../views/entries.ts'
import { folderAt, namedOnDisk } from '../share/lookup.ts'
import { moverFor } from '../share/transfer.ts'
import { present } from '../../invariant.ts'

/** Takes in the files of a delivery. Evidence with a hole in it would mislead, so here one bad file fails all. */
export async function gatherEvidence(
  call: Call,
  files: readonly string[],
  dir: string | undefined,
): Promise<Content> {
  const { tree, transfer } = moverFor(call)
  const { store } = tree.share
  const found: (OnDisk & { path: string })[] = []
  for (const [typed, isBare] of [
    ...files.map((file) => [file, false] as const),
    ...(dir === undefined ? [] : [[dir, true] as const]),
  ]) {
    const named = namedOnDisk(typed)
    const name = isBare && named.stat.isDirectory() ? '' : pathFrom(basename(typed))
    const inside = named.stat.isFile()
      ? [{ ...named, path: '' }]
      : new LocalFolder(named.file).files((path, error) => transfer.fail(path, error))
    for (const local of inside) found.push({ ...local, path: pathFrom(name, local.path) })
  }
  transfer.throwIfFailed()
  const withheld = found.find(({ path }) => path.split('/').some(isWithheld))
  if (withheld)
    throw new MeshError(
      'bad_path',
      `${withheld.file} has a name that no download writes`,
      'If it holds no secret, deliver it under another name.',
    )
  if (found.length === 0)
    throw new MeshError(
      'evidence_required',
      `${dir ?? files.join(', ')} has no file that can be shared`,
      'Ignored files, .git and .env are left out. Name an ignored file with --file.',
    )

  const listing: Listing = []
  const taken = new Map<string, string>()
  for (const local of found) {
    const twin = taken.get(caseless(local.path))
    if (twin)
      throw new MeshError(
        'name_collision',
        `${twin} and ${local.file} would both be delivered as ${local.path}`,
        'Rename one, or deliver their folder with --dir.',
      )
    taken.set(caseless(local.path), local.file)
    listing.push({
      name: local.path,
      content: await ingest(tree.share, transfer, local),
      executable: isExecutable(local.stat),
    })
  }
  const encoded = encodeListing(listing)
  if (encoded.length > MAX_LISTING_BYTES)
    throw new MeshError(
      'too_large',
      `${listing.length} files are too many for one delivery`,
      'Deliver an archive of them.',
    )
  const evidence = await contentFrom(piecesOf(encoded), undefined, store)
  await store.flush()
  return evidence
}

export const evidenceHandlers: Handlers<'fetch'> = {
  async fetch({ ref, into = '.', delivery: typed }, call, emit) {
    const { room } = call
    const asked =
      typed === undefined
        ? undefined
        : await call.entryId(typed, 'unknown_entry', `List the deliveries with: mesh show ${ref}`)
    const task = taskNamed(call.view, ref)
    const deliveries = histories
      .from(call.view, task.id)
      .map((id) => loggedIn(room, id).entry)
      .filter(({ kind }) => kind === 'deliver')
    const entry = deliveries.findLast(({ id }) => id === (asked ?? task.delivery ?? id))
    const said = entry && utteranceOf(entry)
    if (!entry || said?.kind !== 'deliver')
      throw new MeshError(
        'no_evidence',
        `${task.ref} has no ${asked ? 'such ' : ''}delivery`,
        `See where it stands with: mesh show ${task.ref}`,
      )

    const mover = moverFor(call, emit)
    const { share } = mover.tree
    const { report } = mover.transfer
    const { evidence, artifact = null } = said.body
    const author = authorOf(call.view, entry)
    await call.peer.connectivity.triedFor(room)
    if (evidence && evidence.size <= MAX_LISTING_BYTES) await share.open({ content: evidence, author })
    const folder = folderAt(into)
    await eachFile(
      mover,
      evidence ? share.copier.listing(evidence) : [],
      async ({ name, content, executable }) => {
        const fault = name === '' ? 'is empty' : faultIn(name)
        if (fault) throw new MeshError('bad_path', `a delivered name ${fault}`, 'Reject the delivery.')
        const file = folder.locate(name)
        if (!file)
          throw new MeshError(
            'not_a_file',
            `${name} is never written by a download`,
            'Ask for it under another name.',
          )
        // What an earlier fetch wrote, and nobody has touched, gives way to this delivery.
        const stat = statOf(file)
        const isClean =
          stat && (await mover.copies.isClean({ file, stat }, task.id, mover.copies.of(file, task.id)))
        const reading = { content, executable, open: () => share.open({ content, author }) }
        if (await place(mover, file, reading, stat, isClean)) report.received.push(name)
        else mover.transfer.leave(name)
        mover.copies.keep({ file, stat: present(statOf(file), 'a file just fetched') }, task.id, reading, [])
      },
    )
    return { ...report, delivery: entry.id, artifact }
  },
}
