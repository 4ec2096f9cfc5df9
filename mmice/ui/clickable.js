// The browser's half of clickable.py. Text only ever reaches the page as text nodes.
const memory = new WeakMap()

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".mm-clickable")
  if (memory.get(root)?.text !== data.text) memory.set(root, { text: data.text, at: 0, anchor: null, unanswered: [] })
  const own = memory.get(root)
  own.unanswered = own.unanswered.filter((click) => click.time > data.answered)

  // A word that is replaced between the press and the release of a click never gets the click.
  const hadFocus = root.contains(document.activeElement)
  if (own.drawn !== JSON.stringify(data)) {
    own.drawn = JSON.stringify(data)
    const pieces = data.words.flatMap(([gap, shown, css, hint], at) => {
      const word = document.createElement("span")
      Object.assign(word, { textContent: shown, className: css, tabIndex: -1, role: "button", title: hint })
      word.dataset.at = at
      if (hint) word.ariaLabel = `${shown} (${hint})`
      return [gap, word]
    })
    root.ariaLabel = data.label
    root.replaceChildren(...pieces, data.tail)
  }
  const words = [...root.children]

  // One word at a time is the tab stop, and the arrow keys move it.
  const rest = (at, focus) => {
    if (!words.length) return
    words[own.at].tabIndex = -1
    own.at = Math.min(Math.max(at, 0), words.length - 1)
    words[own.at].tabIndex = 0
    if (focus) words[own.at].focus(focus)
  }
  rest(own.at, hadFocus && { preventScroll: true })

  const pick = (from, to) => {
    const [first, last] = data.ranges ? [Math.min(from, to), Math.max(from, to)] : [to, to]
    own.anchor = to
    // Streamlit keeps only the latest of several quick events, so each repeats those still unanswered.
    own.unanswered.push({ time: Math.max(Date.now(), (own.unanswered.at(-1)?.time ?? data.answered) + 1), first, last })
    words.slice(first, last + 1).forEach((word) => word.classList.add("mm-clicked"))
    setTriggerValue("clicks", { text: data.text, clicks: own.unanswered })
  }
  const press = (at, event) => pick(event.shiftKey ? (own.anchor ?? at) : at, at)

  const wordOf = (event) => (event.target.dataset?.at ? Number(event.target.dataset.at) : null)
  root.onmousedown = (event) => (own.drag = data.ranges && !event.button ? [wordOf(event), wordOf(event)] : null)
  root.onmouseover = (event) => {
    const at = wordOf(event)
    if (own.drag && event.buttons && at !== null) own.drag = [own.drag[0] ?? at, at]
  }
  root.onmouseup = () => {
    const [from, to] = own.drag ?? []
    own.drag = null
    if (from === to) return
    document.getSelection().removeAllRanges()
    pick(from, to)
  }
  root.onclick = (event) => {
    if (wordOf(event) === null) return
    if (event.shiftKey) document.getSelection().removeAllRanges()
    rest(wordOf(event), { preventScroll: true })
    press(own.at, event)
  }

  const nextLine = (step) => {
    const from = words[own.at].getBoundingClientRect()
    const ahead = step > 0 ? words.slice(own.at + 1) : words.slice(0, own.at).reverse()
    const boxes = ahead.slice(0, 200).map((word) => [word, word.getBoundingClientRect()])
    const top = boxes.find(([, box]) => Math.abs(box.top - from.top) > from.height / 2)?.[1].top
    const line = boxes.filter(([, box]) => Math.abs(box.top - top) < from.height / 2)
    line.sort(([, a], [, b]) => Math.abs(a.left - from.left) - Math.abs(b.left - from.left))
    return line.length ? Number(line[0][0].dataset.at) : own.at
  }
  const forward = getComputedStyle(root).direction === "rtl" ? -1 : 1
  const moves = {
    ArrowRight: () => own.at + forward,
    ArrowLeft: () => own.at - forward,
    ArrowDown: () => nextLine(1),
    ArrowUp: () => nextLine(-1),
    Home: () => 0,
    End: () => words.length - 1,
  }

  root.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return
    if (event.key in moves) rest(moves[event.key](), {})
    else if (event.key === "Enter" || event.key === " ") press(own.at, event)
    else return
    // The page has shortcuts of its own on the arrow keys.
    event.preventDefault()
    event.stopPropagation()
  }
}
