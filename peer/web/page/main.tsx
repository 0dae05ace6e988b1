import { render } from 'preact'
import { App } from './app.tsx'
import { Connection } from './connection.ts'
import { keepToken } from './route.ts'

render(<App connection={new Connection(keepToken())} />, document.body)
