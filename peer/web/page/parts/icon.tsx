/** Strokes on a grid of 24. */
const PATHS = {
  board: 'M4 4h4.5v16H4zM9.75 4h4.5v10h-4.5zM15.5 4H20v13h-4.5z',
  needs: 'M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5',
  feed: 'M4 5h16v11H10l-4 4v-4H4zM8 9h8M8 12h5',
  files: 'M3 6h6l2 2.5h10V19H3z',
  file: 'M6 3h8l4 4v14H6zM14 3v4h4',
  people:
    'M9 5a3 3 0 100 6 3 3 0 000-6zM3 19c0-6.5 12-6.5 12 0M16 5.2a3 3 0 010 5.6M18 14.5c2 .8 3 2.3 3 4.5',
  plans: 'M4 6h16v14H4zM4 10.5h16M8 3.5v4M16 3.5v4',
  lock: 'M5 11h14v9H5zM8 11V8a4 4 0 018 0v3',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  close: 'M6 6l12 12M18 6L6 18',
  plus: 'M12 5v14M5 12h14',
  clock: 'M12 4a8 8 0 100 16 8 8 0 000-16zM12 8v4.5l3 1.5',
  download: 'M12 4v11M7.5 10.5L12 15l4.5-4.5M5 19.5h14',
  alert: 'M12 4l9 16H3zM12 10.5v4M12 17.2v.1',
  back: 'M14.5 6l-6 6 6 6',
  on: 'M9.5 6l6 6-6 6',
}

export type IconName = keyof typeof PATHS

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
)
