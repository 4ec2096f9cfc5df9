// Masks slurs where the server cannot: in text boxes, whose text must stay editable, and in Streamlit's own widgets.
const HIGHLIGHT = "mm-slur"

export default function ({ data }) {
  const word = new RegExp(data.word, "gu")
  const slur = new RegExp(`^(?:${data.slur})$`, "iu")
  const hidden = (node) =>
    [...node.data.matchAll(word)]
      .filter(([found]) => found.length <= data.longest && slur.test(found))
      .map(({ 0: found, index }) => {
        const range = new Range()
        range.setStart(node, index + 1)
        range.setEnd(node, index + found.length)
        return range
      })

  // A box's text cannot be styled in part. A copy laid out alike tells where to cut holes in it.
  const holes = (box) => {
    const text = new Text(box.value)
    const ranges = hidden(text)
    if (!ranges.length) return []
    const copy = document.createElement("div")
    const style = getComputedStyle(box)
    for (const name of ["font", "padding", "letterSpacing", "direction", "tabSize"]) copy.style[name] = style[name]
    copy.style.cssText += `position:fixed; visibility:hidden; box-sizing:border-box; overflow-wrap:break-word;
      white-space:${box.localName === "input" ? "pre" : "pre-wrap"}; width:${box.clientWidth}px;
      left:${box.clientLeft - box.scrollLeft}px; top:${box.clientTop - box.scrollTop}px`
    copy.append(text)
    document.documentElement.append(copy)
    const found = hidden(text).flatMap((range) => [...range.getClientRects()])
    copy.remove()
    return found
  }
  const cover = (box, places) => {
    const layers = (colour) =>
      places.map(({ x, y, width, height }) => `linear-gradient(${colour} 0 0) ${x}px ${y}px / ${width}px ${height}px no-repeat`)
    box.style.mask = places.length ? ["linear-gradient(#000 0 0) exclude", ...layers("#000")].join() : ""
    box.parentElement.style.setProperty("--mm-covers", layers("#808a9b").join())
    box.parentElement.toggleAttribute("data-mm-covered", places.length > 0)
  }
  const boxes = () => document.querySelectorAll("textarea, input[type=text]")

  let frame = 0
  const sweep = () => {
    frame = 0
    const ranges = []
    const nodes = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
    while (nodes.nextNode()) {
      if (!nodes.currentNode.parentElement.matches("style, script, textarea")) ranges.push(...hidden(nodes.currentNode))
    }
    CSS.highlights?.set(HIGHLIGHT, new Highlight(...ranges))
    boxes().forEach((box) => cover(box, holes(box)))
  }
  // An animation frame comes before the next paint, so a slur is never drawn bare.
  const soon = () => (frame ||= requestAnimationFrame(sweep))

  window.mmicePresenting?.abort()
  const { signal } = (window.mmicePresenting = new AbortController())
  const stop = window.mmicePresenting.abort.bind(window.mmicePresenting)
  const watcher = new MutationObserver(soon)
  watcher.observe(document.body, { subtree: true, childList: true, characterData: true })
  for (const name of ["input", "scroll", "resize", "transitionend"]) addEventListener(name, soon, { capture: true, signal })
  signal.onabort = () => {
    watcher.disconnect()
    cancelAnimationFrame(frame)
    CSS.highlights?.delete(HIGHLIGHT)
    boxes().forEach((box) => cover(box, []))
  }
  sweep()
  return stop
}
