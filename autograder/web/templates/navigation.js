// Keys, moving between pages, and undo. A page is left only once all is saved.
// Keys typed ahead reach the next page if it comes within this time. After that they are dropped.
const TYPE_AHEAD_MS = 700;
// Dropping goes on until a pause in the typing: without its "p", "p2" would be comment 2.
const PAUSE_MS = 400;
const DROPPED = "The keys that you pressed while waiting were dropped. They marked nothing.";

let typedAhead = null; // While the next page is on its way: the keys that are meant for it.
let leftAt;
let droppingUntil = 0;
let drawnAt;

const isLate = () => Date.now() - leftAt > TYPE_AHEAD_MS;

// The page is swapped, not loaded, since a load loses keys. `first` runs once all is saved.
async function leave(address, first = null) {
  if (typedAhead) return;
  const main = document.querySelector("main");
  [typedAhead, leftAt, main.inert] = [[], Date.now(), true];
  const waiting = setTimeout(() => notify(`Waiting for the server. ${typedAhead.length ? DROPPED : ""}`), TYPE_AHEAD_MS);
  let arrived = false;
  if (panel) await save();
  await enqueue(async () => {
    if (isUnsaved()) return;
    const message = await first?.();
    swap(await fetchPage(address), address);
    arrived = true;
    notify(message ?? "");
  });
  clearTimeout(waiting);
  const keys = typedAhead;
  [typedAhead, main.inert] = [null, false];
  if (!arrived && panel) returnToRefusedPoints();
  if (arrived && !isLate()) keys.forEach(replay);
  else if (keys.length) dropKeys();
}

function swap(page, address) {
  const before = drawnAt.href;
  if (panel && !page.getElementById("panel")) releaseClaim();
  // What the marker has folded stays so for the whole question.
  for (const folding of page.title === document.title ? all("#prompt, #model-answer, #history") : []) {
    page.getElementById(folding.id)?.toggleAttribute("open", folding.open);
  }
  document.querySelector("main").replaceWith(page.querySelector("main"));
  document.title = page.title;
  setUpPage(address);
  if (drawnAt.href === before) return;
  scrollTo(0, 0);
  history.pushState(null, "", drawnAt);
}

function dropKeys() {
  droppingUntil = Date.now() + PAUSE_MS;
  notify(DROPPED);
}

function replay(key) {
  const target = document.activeElement;
  const event = new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true });
  if (!target.dispatchEvent(event) || !target.matches("input, textarea")) return;
  if (key.length === 1) document.execCommand("insertText", false, key);
  else if (key === "Backspace") document.execCommand("delete");
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || /^(F\d|Shift)/.test(key)) return;
  if (typedAhead || Date.now() < droppingUntil) {
    if (!event.repeat) typedAhead?.push(key);
    if (!typedAhead || isLate()) dropKeys();
    return event.preventDefault();
  }
  if (key === "Escape") return target.blur();
  const entering = key === "Enter";
  if (entering && target.id === "find" && target.value.trim()) {
    return leave(withQuery(target.dataset.address, { find: target.value }));
  }
  const isBox = target.matches("input:not([type=checkbox]), textarea, select");
  if (isBox && !(entering && target.id === "points")) return;
  if (entering && target.matches("a, button, summary")) return;
  if (entering) target.blur();
  const name = key.length === 1 ? key.toLowerCase() : key; // Caps Lock may be on.
  const control = document.querySelector(`[data-keys~="${CSS.escape(name)}"]`);
  if (!control?.offsetParent) return;
  event.preventDefault();
  if (!control.matches("input, textarea")) return control.click();
  control.focus();
  if (control.id === "points") control.select();
}

function onClick(event) {
  // Otherwise Enter would press the button again, and not move on.
  if (event.detail) event.target.closest("button")?.blur();
  const link = event.target.closest("a[href]:not([href^='#'], [download])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  leave(link.href);
}

function withQuery(address, values) {
  const url = new URL(address, location);
  for (const [name, value] of Object.entries(values)) url.searchParams.set(name, value);
  return url.href;
}

// Among the answers to mark, Previous and Next retrace this tab's own, not other markers'.
function followTrail() {
  const { show, question, at, blind } = panel.dataset;
  if (show !== "waiting") return;
  const trail = kept("sessionStorage", "trail", question);
  const keys = [...new Set([...(trail.get() ?? []), at])];
  trail.set(keys);
  const [previous, next] = [-1, 1].map((step) => keys[keys.indexOf(at) + step]);
  if (previous) $("previous").href = withQuery(blind, { at: previous });
  if (next && stored.score !== null) $("next").href = withQuery(blind, { at: next });
}

// This tab's changes to the question, newest last, each with the page that it was made on.
const undoList = () => kept("sessionStorage", "undo", (panel ?? $("group")).dataset.question);

function rememberForUndo(change) {
  undoList().set([...(undoList().get() ?? []).slice(-99), { change, address: drawnAt.href }]);
}

async function undoLast() {
  if (panel) await save();
  const list = undoList();
  const { change, address } = list.get()?.at(-1) ?? {};
  if (!change) return notify("This tab has nothing to undo on this question.");
  return undo(change, address);
}

function undo(change, address) {
  const list = undoList();
  const forget = () => list.set((list.get() ?? []).filter((made) => made.change !== change));
  return leave(address, async () => {
    const { restored, left } = await send("POST", $("page").dataset.undo, change).catch((error) => {
      if (!(error instanceof Unreachable)) forget();
      throw error;
    });
    forget();
    const others = left ? ` ${counted(left, "mark")} had changed since, and stayed.` : "";
    return `Undone${restored > 1 ? ` for ${restored} answers` : ""}.${others}`;
  });
}
