// The browser's half of live_text.py. Streamlit's own text area reports only when it is left.
const SEND_MS = 50
const PAUSE_MS = 1000
const memory = new WeakMap()

export default function ({ data, parentElement, setStateValue }) {
  const box = parentElement.querySelector("textarea")
  if (!memory.has(box)) memory.set(box, { timers: [] })
  const own = memory.get(box)
  const rest = () => own.timers.splice(0).map(clearTimeout).length

  parentElement.querySelector("span").textContent = data.label
  // The server's echo of what was typed lags behind the keys, so only a new revision may replace the text.
  if (own.revision !== data.revision) {
    rest()
    own.revision = data.revision
    box.value = data.text
  }

  const send = (paused) =>
    setStateValue("typed", { text: box.value.slice(0, data.most).toWellFormed(), paused, revision: own.revision })
  const pause = () => rest() && send(true)

  box.oninput = () => {
    rest()
    own.timers.push(setTimeout(send, SEND_MS, false), setTimeout(pause, PAUSE_MS))
  }
  box.onblur = pause
}
