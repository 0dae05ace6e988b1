import { MeshError } from '../../errors.ts'
import { MAX_LISTING_BYTES } from '../../limits.ts'
import { authorOf } from '../../room/fold.ts'
import { utteranceOf } from '../../room/performatives.ts'
import type { Call, Handlers } from '../call.ts'
import { pagesOf } from '../pages.ts'
import { sightIn } from '../plans/sight.ts'
import { CARDS_AT_ONCE, type pageSpecs, type Some } from '../specs/page.ts'
import { escalationView, questionView } from '../views/attention.ts'
import { boardOf } from '../views/board.ts'
import { loggedIn } from '../views/entries.ts'
import { Inbox } from '../views/inbox.ts'
import { roomView, roomViews } from '../views/people.ts'
import { planSummary } from '../views/plans.ts'
import { statusOf } from '../views/status.ts'
import { taskView } from '../views/tasks.ts'
import { withLiveFile } from './editing.ts'
import { emitContent } from './files.ts'
import { reserveGuest } from './plan-guests.ts'

const LISTED_FILES = 200

function some<T, View>(all: readonly T[], view: (one: T) => View, most = CARDS_AT_ONCE): Some<View> {
  return { shown: all.slice(0, most).map(view), total: all.length }
}

/** One who was removed still reads its copy of the room, and nothing needs it. */
function inboxOf({ room, view, member }: Call): Inbox | undefined {
  return member && !member.removed ? new Inbox(room, view, member) : undefined
}

export const pageHandlers: Handlers<keyof typeof pageSpecs | 'plan.guest'> = {
  async ui({ stop, ...where }, call) {
    const pages = pagesOf(call.peer)
    if (stop && (where.listen ?? where.url))
      throw new MeshError('usage', '--stop takes no address', 'For example: mesh ui --stop')
    if (stop) return pages.stop().then(() => ({ url: null }))
    const { name, isRoomless } = call
    const within = isRoomless ? '' : `/${encodeURIComponent(roomView(call.peer, call.room).name)}`
    return { ...(await pages.linkFor({ as: name }, where, within)), name }
  },

  async 'plan.guest'({ name, listen, url }, call) {
    const pages = pagesOf(call.peer)
    // A seat cannot be given back, so an address that will not do is refused first.
    await pages.serveGuests({ listen, url })
    const { plan, guest: seat } = await reserveGuest(call, name)
    const link = await pages.linkFor({ as: call.name, guest: { plan: plan.room, seat } }, {})
    return { ...link, name, plan }
  },

  'page.overview'(_, call) {
    const { peer } = call
    const rooms = roomViews(peer)
    const plansNeeding = peer.desk.rooms.filter((room) => planSummary(sightIn(room)).needs).length
    if (call.isRoomless)
      return { name: call.name, rooms, status: null, needs: 0, plansNeeding, nowMs: Date.now() }
    const { room, member } = call
    const inbox = inboxOf(call)
    const lists = inbox ? [inbox.verdicts, inbox.questions, inbox.escalations, inbox.newsGroups] : []
    return {
      name: member?.name ?? call.name,
      rooms,
      status: statusOf(peer, room),
      needs: lists.reduce((count, { length }) => count + length, 0),
      plansNeeding,
      nowMs: room.nowMs,
    }
  },

  'page.board': boardOf,

  'page.needs'(_, call) {
    const { room, view, me } = call
    const inbox = new Inbox(room, view, me)
    return {
      verdicts: some(inbox.verdicts, (task) => taskView(room, view, task)),
      questions: some(inbox.questions, (question) => questionView(room, view, question)),
      escalations: some(inbox.escalations, (escalation) => escalationView(room, view, escalation)),
      news: some(inbox.newsGroups.reverse(), (group) => inbox.newsItem(group)),
    }
  },

  async 'page.evidence'({ delivery, name }, call, emit) {
    const hint = 'List the deliveries with: mesh show <ref>'
    const { entry } = loggedIn(call.room, await call.entryId(delivery, 'unknown_entry', hint))
    const said = utteranceOf(entry)
    const evidence = said.kind === 'deliver' ? said.body.evidence : undefined
    if (!evidence) throw new MeshError('no_evidence', `${delivery} is no delivery with files`, hint)
    const share = call.peer.shareOf(call.room)
    const author = authorOf(call.view, entry)
    if (evidence.size <= MAX_LISTING_BYTES) await share.open({ content: evidence, author })
    const listing = share.copier.listing(evidence)
    if (name !== undefined) {
      const file = listing.find((listed) => listed.name === name)
      if (!file) throw new MeshError('no_evidence', `the delivery has no file ${name}`, hint)
      await emitContent(await share.open({ content: file.content, author }), call, emit)
    }
    return { files: some(listing, ({ name, content }) => ({ name, size: content.size }), LISTED_FILES) }
  },

  'page.text': ({ path }, call) =>
    withLiveFile(call, path, async (file) => ({
      path: file.name,
      text: (await import('../../files/document.ts')).TEXT_NAME,
      readOnly: !file.mayEdit(call.me.id),
    })),
}
