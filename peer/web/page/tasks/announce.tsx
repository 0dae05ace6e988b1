import type { Session } from '../live.ts'
import { Field, Form, Panel, type Typed } from '../parts/controls.tsx'
import { toast } from '../parts/notices.tsx'

export function Announce({ onClose }: { onClose: () => void }) {
  async function announce({ ref = '', body = '', priority, ...more }: Typed, session: Session) {
    await session.call('announce', { ref, body, priority: Number(priority ?? 0), ...more })
    toast(`Announced ${ref}`)
    onClose()
  }
  return (
    <Panel title="New task" onClose={onClose}>
      <Form send={announce}>
        <Field label="Ref" hint="a short name with no spaces">
          <input
            name="ref"
            required
            autoFocus
            autoComplete="off"
            autoCapitalize="off"
            placeholder="fix-login"
          />
        </Field>
        <Field label="What is to be done">
          <textarea name="body" required rows={6} dir="auto" />
        </Field>
        <div class="pair">
          <Field label="Verdict by" hint="names or roles">
            <input name="verdictBy" autoCapitalize="off" placeholder="you" />
          </Field>
          <Field label="Depends on" hint="refs">
            <input name="dependsOn" autoCapitalize="off" />
          </Field>
          <Field label="Lease">
            <input name="lease" autoCapitalize="off" placeholder="30m" />
          </Field>
          <Field label="Priority" hint="higher goes first">
            <input name="priority" type="number" placeholder="0" />
          </Field>
        </div>
        <div class="row">
          <button class="primary">Announce</button>
        </div>
      </Form>
    </Panel>
  )
}
