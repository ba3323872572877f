// The marking panel. Requests go one at a time, and the page is left only once all is saved.
const $ = (id) => document.getElementById(id);
const TYPING_PAUSE_MS = 300;

let panel;
let stored; // As the server last confirmed it.
let comments;
let applied = []; // Ids of the reusable comments on this answer.
let theirs = null; // A newer state than `stored`, until the marker has chosen between them.
let editing = null; // The reusable comment that is in the form.
let edits = 0;
let savedEdits = 0;
let typedAhead = null; // While the next page is on its way: the keys that are meant for it.
let drawnAt;
let queue = Promise.resolve();
let timer;

const shown = (points) => (points === null ? "\u2013" : String(+points.toFixed(3)));
const signed = (points) => (points > 0 ? "+" : "") + shown(points).replace("-", "\u2212");

function number(text) {
  const plain = text.trim().replace(",", ".").replace("\u2212", "-");
  if (plain === "") return null;
  if (!/^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain)) throw new Error(`"${text}" is not a number.`);
  return Number(plain);
}

function fill(mark) {
  $("points").value = mark.points ?? "";
  $("text").value = mark.text;
  applied = [...mark.comment_ids];
}

function draw() {
  const unsaved = edits !== savedEdits;
  const stuck = theirs || !$("problem").hidden;
  $("score").textContent = shown(stored.score);
  $("status").textContent = unsaved ? (stuck ? "Not saved" : "Saving") : edits ? "Saved" : "";
  $("changed").hidden = !stored.changed;
  $("conflict").hidden = !theirs;
  $("editing").hidden = !editing;
  $("comment-save").textContent = editing ? "Save" : "Add";
  const waiting = +panel.dataset.othersWaiting + (stored.score === null || stored.changed);
  $("count-waiting")?.replaceChildren(waiting);
  drawComments();
}

function drawComments() {
  const list = $("comments");
  // Rows are kept where they can be: replacing one would swallow a click that is under way.
  if (list.dataset.drawn !== JSON.stringify(comments)) {
    list.dataset.drawn = JSON.stringify(comments);
    list.replaceChildren(...comments.map(commentRow));
  }
  list.querySelectorAll(".apply").forEach((button, index) => {
    button.setAttribute("aria-pressed", applied.includes(comments[index].id));
  });
}

function commentRow(comment, index) {
  const row = $("comment-row").content.cloneNode(true);
  const apply = row.querySelector(".apply");
  if (index < 9) apply.dataset.keys = row.querySelector("kbd").textContent = index + 1;
  row.querySelector("span").textContent = comment.text;
  row.querySelector("b").textContent = signed(comment.points);
  apply.onclick = () => {
    const others = applied.filter((id) => id !== comment.id);
    applied = others.length < applied.length ? others : [...applied, comment.id];
    edited();
  };
  row.querySelector(".edit").onclick = () => editComment(comment);
  return row;
}

function enqueue(step) {
  queue = queue.then(step).catch((error) => {
    $("problem").textContent = error.message;
    $("problem").hidden = false;
  }).then(draw);
  return queue;
}

async function send(method, address, body) {
  const response = await fetch(address, { method, body: JSON.stringify(body) }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!reply) throw new Error("Not saved. Check that autograder review is still running.");
  comments = reply.comments;
  applied = applied.filter((id) => comments.some((comment) => comment.id === id));
  if (reply.error) throw new Error(reply.error);
  $("problem").hidden = true;
  return { ...reply, refused: response.status === 409 };
}

function edited(delay = 0) {
  edits += 1;
  draw();
  clearTimeout(timer);
  if (delay) timer = setTimeout(save, delay);
  else save();
}

function save() {
  return enqueue(async () => {
    const sending = edits;
    if (sending === savedEdits || theirs) return;
    const mark = { points: number($("points").value), text: $("text").value, comment_ids: applied };
    const reply = await send("POST", panel.dataset.mark, { mark, revision: stored.revision });
    if (reply.refused) return showConflict(reply);
    stored = reply;
    savedEdits = sending;
  });
}

async function fetchPage(address) {
  return new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
}

async function showConflict(state) {
  // A regrade may have replaced the answer itself.
  $("answer").replaceWith((await fetchPage(panel.dataset.here)).getElementById("answer"));
  const used = comments.filter((comment) => state.mark.comment_ids.includes(comment.id));
  const lines = [`Saved now: ${shown(state.score)} of ${shown(state.possible)}`];
  $("theirs").textContent = [...lines, ...used.map((c) => c.text), state.mark.text].join("\n").trim();
  theirs = state;
}

function settle(choose) {
  choose(theirs.mark, stored.mark);
  [stored, theirs] = [theirs, null];
  edited();
}

function combine(other, original) {
  if ($("points").value === String(original.points ?? "")) $("points").value = other.points ?? "";
  const mine = $("text").value;
  if (other.text.includes(mine) || mine === original.text) $("text").value = other.text;
  else if (!mine.includes(other.text)) $("text").value = `${other.text}\n${mine}`;
  applied = [...new Set([...other.comment_ids, ...applied])];
}

function editComment(comment) {
  editing = comment;
  $("comment-text").value = comment?.text ?? "";
  $("comment-points").value = comment?.points ?? "";
  if (comment) $("comment-text").focus();
  else document.activeElement.blur();
  draw();
}

function changeComment(method, body) {
  return enqueue(async () => {
    const was = editing;
    try {
      const reply = await send(method, panel.dataset.comment, body());
      // Any other revision is somebody else's mark, which the next save must still run into.
      if (reply.revision === stored.revision) stored = reply;
      editComment(null);
      if (method === "POST" && !was) {
        applied.push(reply.saved);
        edited();
      }
    } finally {
      editing &&= comments.find((comment) => comment.id === editing.id) ?? null;
    }
  });
}

// The page is swapped, not loaded: a load loses keys, and without its "p", "p2" is comment 2.
async function leave(address) {
  const main = document.querySelector("main");
  typedAhead = [];
  main.inert = true;
  if (panel) {
    await queue;
    await save();
  }
  if (edits !== savedEdits) {
    [typedAhead, main.inert] = [null, false];
    return;
  }
  const page = await fetchPage(address).catch(() => null);
  if (!page?.querySelector("main")) return location.assign(address);
  clearTimeout(timer);
  await queue;
  main.replaceWith(page.querySelector("main"));
  document.title = page.title;
  scrollTo(0, 0);
  history.pushState(null, "", setUpPage(address));
  const keys = typedAhead;
  typedAhead = null;
  keys.forEach(replay);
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
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (typedAhead) {
    if (!event.repeat) typedAhead.push(key);
    return event.preventDefault();
  }
  if (key === "Escape") return target.blur();
  const entering = key === "Enter";
  if (entering && target.id === "find" && target.value.trim()) {
    return leave(`${target.dataset.address}&find=${encodeURIComponent(target.value)}`);
  }
  if (target.matches("input, textarea") && !(entering && target.id === "points")) return;
  if (entering && target.matches("a, button, summary")) return;
  if (entering) target.blur();
  const control = document.querySelector(`[data-keys~="${CSS.escape(key)}"]`);
  if (!control?.offsetParent) return;
  event.preventDefault();
  if (!control.matches("input, textarea")) return control.click();
  control.focus();
  if (control.id === "points") control.select();
}

function setUpPanel() {
  const setPoints = (points) => () => {
    $("points").value = points;
    edited();
  };
  $("full").onclick = setPoints(stored.possible);
  $("zero").onclick = setPoints(0);
  $("clear").onclick = setPoints("");
  $("confirm").onclick = () => edited();
  for (const box of [$("points"), $("text")]) {
    box.oninput = () => edited(TYPING_PAUSE_MS);
    box.onblur = save;
  }
  $("combine").onclick = () => settle(combine);
  $("keep-mine").onclick = () => settle(() => {});
  $("keep-theirs").onclick = () => {
    [stored, theirs, savedEdits] = [theirs, null, edits];
    fill(stored.mark);
    draw();
  };
  $("comment-form").onsubmit = (event) => {
    event.preventDefault();
    const [text, points, was] = [$("comment-text").value, $("comment-points").value, editing];
    document.activeElement.blur();
    changeComment("POST", () => ({ text, points: number(points) ?? 0, was }));
  };
  $("comment-delete").onclick = () => changeComment("DELETE", () => editing);
  $("comment-cancel").onclick = () => editComment(null);
  fill(stored.mark);
  draw();
}

// Returns the address to show: a reload must give this answer, not the first that is still to mark.
function setUpPage(address) {
  panel = $("panel");
  stored = panel && JSON.parse(panel.dataset.state);
  [comments, editing, edits, savedEdits] = [stored?.comments, null, 0, 0];
  if (panel) setUpPanel();
  drawnAt = new URL(panel && !address.includes("&at=") ? panel.dataset.here : address, location);
  return drawnAt;
}

if (setUpPage(location.href).href !== location.href) history.replaceState(null, "", drawnAt);
addEventListener("popstate", () => location.search !== drawnAt.search && location.reload());
addEventListener("beforeunload", (event) => {
  if (edits === savedEdits) return;
  save();
  event.preventDefault();
});
addEventListener("keydown", onKey);
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  leave(link.href);
});
