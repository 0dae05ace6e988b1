import type { ComponentType } from 'preact'
import { MeshError } from '../../../../src/errors.ts'
import { useLoaded } from '../live.ts'
import { Pending } from './notices.tsx'

/** A component whose code is fetched when it is first shown. */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  const loadOrSay = () =>
    load().catch(() =>
      Promise.reject(
        new MeshError('unreachable', 'a part of this page could not be loaded', 'Reload the page.'),
      ),
    )
  return (props) => {
    const { data: Loaded, error } = useLoaded(loadOrSay, '', false)
    return Loaded ? <Loaded {...props} /> : <Pending error={error} />
  }
}
