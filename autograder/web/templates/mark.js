// The marking panel: one answer's points and comments, their sum, and its history.
const TYPING_PAUSE_MS = 600;
const RETRY_MS = 2000;

let panel;
let stored; // The mark as the server last confirmed it.
let latest; // The question's comments and counts, from the last reply of any kind.
let applied = []; // Ids of the reusable comments on this answer.
let startFrom = null; // A starting score to send with the next save.
let theirs = null; // A newer state than `stored`, until the marker has chosen between them.
let edits = 0;
let savedEdits = 0;
let timer;

const isUnsaved = () => edits !== savedEdits;
const markDraft = () => kept("localStorage", "mark", panel.dataset.question, panel.dataset.at);
const typedMark = () => ({ points: typedPoints(), text: $("text").value, comment_ids: [...applied] });
const commentsOf = (mark) => mark.comment_ids.flatMap((id) => latest.comments.filter((c) => c.id === id));
const sameMark = (a, b) => a.points === b.points && a.text === b.text && same(a.comment_ids, b.comment_ids);

function typedPoints() {
  const points = number($("points").value);
  if (points < 0 || points > stored.possible) throw new Error(`The points must be from 0 to ${shown(stored.possible)}.`);
  return points;
}

// Otherwise the digits of a correction would put comments on the answer.
function returnToRefusedPoints() {
  try {
    typedPoints();
  } catch {
    $("points").focus();
    $("points").select();
  }
}

function fill(mark) {
  $("points").value = mark.points ?? "";
  $("text").value = mark.text;
  applied = commentsOf(mark).map((comment) => comment.id);
}

function draw() {
  const stuck = theirs || !$("problem").hidden;
  $("score").textContent = shown(stored.score);
  $("status").textContent = isUnsaved() ? (stuck ? "Not saved" : "Saving") : edits ? "Saved" : "";
  $("changed").hidden = !stored.changed;
  $("conflict").hidden = !theirs;
  $("rule").value = latest.rule ?? "";
  for (const [name, count] of Object.entries(latest.counts)) $(`count-${name}`)?.replaceChildren(count);
  for (const button of all(".scores button")) button.setAttribute("aria-pressed", +button.value === stored.mark.points);
  drawSum();
  drawComments();
  drawHistory();
}

function drawSum() {
  const { start, score, possible, automatic, mark } = stored;
  const terms = commentsOf(mark).map((comment) => comment.points).filter(Boolean);
  const byRule = start !== null && mark.points === null && automatic === null;
  const isOlder = byRule && latest.rule !== null && start !== (latest.rule === "zero" ? 0 : possible);
  $("restart").hidden = !isOlder;
  if (start === null) return $("sum").replaceChildren("Unmarked. Give points, or a comment that has points.");
  const source = byRule ? `to start${isOlder ? " when marked" : ""}` : mark.points === null ? "from the tests" : "given";
  const total = terms.reduce((sum, points) => sum + points, start);
  let text = `${shown(start)} ${source}${terms.map((p) => ` ${p < 0 ? "\u2212" : "+"} ${shown(Math.abs(p))}`).join("")}`;
  if (terms.length) text += ` = ${shown(total).replace("-", "\u2212")}`;
  if (shown(total) !== shown(score)) text += `, kept to ${shown(score)}`;
  if (mark.points !== null && automatic !== null) text += `. The tests gave ${shown(automatic)}.`;
  $("sum").textContent = text;
}

function byWhom({ author, time }) {
  const when = time && new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return when ? `${author}, ${when}` : "an earlier version";
}

function described(mark) {
  if (!mark) return "No mark";
  const comments = mark.comment_ids.map((id) => latest.comments.find((c) => c.id === id));
  const texts = comments.map((c) => (c ? `${c.text} (${signed(c.points)})` : "a deleted comment"));
  return [mark.points !== null && `${shown(mark.points)} pt`, ...texts, mark.text].filter(Boolean).join("; ");
}

function drawHistory() {
  const records = [...stored.history].reverse();
  $("history").hidden = !records.length;
  const key = JSON.stringify([stored.revision, latest.comments]);
  if (!records.length || $("changes").dataset.drawn === key) return;
  $("changes").dataset.drawn = key;
  $("last-change").textContent = `History: last by ${byWhom(records[0].change)}`;
  $("changes").replaceChildren(...records.map(({ change, mark, start }, index) => {
    const [row, who, button] = ["li", "span", "button"].map((name) => document.createElement(name));
    Object.assign(who, { className: "soft", textContent: [byWhom(change), change.time && change.note].filter(Boolean).join(", ") });
    Object.assign(button, { className: "plain small", textContent: index ? "Restore" : "Undo this", hidden: !index && !change.time });
    button.onclick = () => (index ? replaceMark(mark, start) : undo(change.id, drawnAt.href));
    row.append(described(mark), document.createElement("br"), who, " ", button);
    return row;
  }));
}

function replaceMark(mark, start = null) {
  fill(mark ?? { points: null, text: "", comment_ids: [] });
  startFrom = start;
  edited();
}

function edited(delay = 0) {
  edits += 1;
  const mark = { points: $("points").value, text: $("text").value, comment_ids: applied };
  markDraft().set({ mark, base: { mark: stored.mark, revision: stored.revision } });
  draw();
  clearTimeout(timer);
  if (delay) timer = setTimeout(save, delay);
  else save();
}

function save() {
  return enqueue(() => panel && isUnsaved() && !theirs && sendMark());
}

// Returns whether it was saved. `comment` is a new reusable comment to put on the answer.
async function sendMark(comment = null) {
  const [sending, mark, start] = [edits, typedMark(), startFrom];
  const reply = await send("POST", panel.dataset.mark, { mark, revision: stored.revision, start, comment }).catch((error) => {
    clearTimeout(timer);
    if (error instanceof Unreachable) timer = setTimeout(save, RETRY_MS);
    throw error;
  });
  latest = reply;
  showProblem("");
  // A save whose reply was lost comes back as a conflict with itself.
  const isOwn = !comment && !reply.changed && sameMark(reply.mark, mark);
  if (reply.refused && !isOwn) return showConflict(reply);
  applied.push(...reply.mark.comment_ids.filter((id) => !mark.comment_ids.includes(id)));
  [stored, savedEdits] = [reply, sending];
  if (startFrom === start) startFrom = null;
  if (!isUnsaved()) markDraft().clear();
  return true;
}

async function showConflict(state) {
  // A regrade may have replaced the answer itself.
  $("answer").replaceWith((await fetchPage(panel.dataset.here)).getElementById("answer") ?? $("answer"));
  const last = state.history.at(-1);
  const lost = applied.length > commentsOf({ comment_ids: applied }).length;
  applied = commentsOf({ comment_ids: applied }).map((comment) => comment.id);
  $("theirs").textContent = [
    lost && "A comment that you chose has been deleted.",
    `Saved now: ${shown(state.score)} of ${shown(state.possible)}${last ? `, by ${byWhom(last.change)}` : ""}`,
    last?.mark && described(state.mark),
  ].filter(Boolean).join("\n");
  theirs = state;
  offerToCombine();
  return false;
}

// Two different points can't both be kept, so each has its button.
function offerToCombine() {
  const [mine, other, original] = [$("points").value, theirs.mark.points, stored.mark.points].map((p) => String(p ?? ""));
  const clash = mine !== original && other !== original && mine !== other;
  $("combine").textContent = clash ? `Both comments, my ${mine || "empty"} pt` : "Keep both";
  $("combine-theirs").textContent = `Both comments, their ${other || "empty"} pt`;
  $("combine-theirs").hidden = !clash;
}

function combine(takeTheirPoints) {
  const [other, original, mine] = [theirs.mark, stored.mark, $("text").value];
  if (takeTheirPoints || $("points").value === String(original.points ?? "")) $("points").value = other.points ?? "";
  if (other.text.includes(mine) || mine === original.text) $("text").value = other.text;
  else if (!mine.includes(other.text) && other.text !== original.text) $("text").value = `${other.text}\n${mine}`;
  const removed = original.comment_ids.filter((id) => !applied.includes(id) || !other.comment_ids.includes(id));
  applied = [...new Set([...other.comment_ids, ...applied])].filter((id) => !removed.includes(id));
  keepMine();
}

function keepMine() {
  [stored, theirs] = [theirs, null];
  edited();
}

function keepTheirs() {
  [stored, theirs, savedEdits] = [theirs, null, edits];
  markDraft().clear();
  fill(stored.mark);
  draw();
}

function setUpPointButtons(changed, current) {
  const box = $("points");
  const set = (points) => {
    box.value = +Math.min(Math.max(points, 0), box.dataset.possible).toFixed(6);
    changed();
  };
  const step = kept("sessionStorage", "step");
  const from = () => (box.value ? parseFloat(box.value.replace(",", ".")) || 0 : current());
  $("step").value = step.get() ?? $("step").value;
  $("step").onchange = () => {
    step.set($("step").value);
    $("step").blur();
  };
  $("less").onclick = () => set(from() - $("step").value);
  $("more").onclick = () => set(from() + +$("step").value);
  for (const button of all(".scores button")) button.onclick = () => set(+button.value);
}

function showOtherMarker(marker) {
  $("also-here").textContent = `${marker} has this answer open too.`;
  $("also-here").hidden = !marker;
}

async function renewClaim() {
  const asked = panel;
  if (!asked || typedAhead) return;
  const reply = await send("POST", asked.dataset.claim).catch(() => null);
  if (reply && panel === asked) showOtherMarker(reply.other);
}

function releaseClaim() {
  request($("page").dataset.release, { method: "DELETE", keepalive: true }).catch(() => null);
}

function setUpPanel() {
  stored = latest = JSON.parse(panel.dataset.state);
  setUpPointButtons(() => edited(), () => stored.start ?? (latest.rule === "zero" ? 0 : stored.possible));
  $("clear").onclick = () => replaceMark(null);
  $("confirm").onclick = () => edited();
  $("restart").onclick = () => replaceMark(typedMark(), latest.rule);
  for (const box of [$("points"), $("text")]) {
    box.oninput = () => {
      edited(TYPING_PAUSE_MS);
      if (theirs) offerToCombine();
    };
    box.onblur = save;
  }
  $("last-change").onclick = () => requestAnimationFrame(() => $("history")?.scrollIntoView({ block: "nearest" }));
  $("combine").onclick = () => combine(false);
  $("combine-theirs").onclick = () => combine(true);
  $("keep-mine").onclick = keepMine;
  $("keep-theirs").onclick = keepTheirs;
  showOtherMarker($("also-here").dataset.marker);
  setUpComments();
  followTrail();
  // What was typed but never saved is sent now, against the mark that it was typed over.
  const draft = markDraft().get();
  fill((draft ?? stored).mark);
  if (draft) stored = { ...stored, ...draft.base };
  if (draft) edited();
  else draw();
}
