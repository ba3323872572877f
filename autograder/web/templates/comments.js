// The question's reusable comments and its starting score, in the marking panel.
let editing = null; // The reusable comment that is in the form.
let submitting = false;

// One draft for a new comment, and one for an edit, so that neither overwrites the other.
const commentDraft = (kind) => kept("localStorage", kind, panel.dataset.question);
const typedComment = () => ({ text: $("comment-text").value, points: $("comment-points").value });

function drawComments() {
  const list = $("comments");
  const { comments, holders } = latest;
  // Rows are kept where they can be: replacing one would swallow a click that is under way.
  if (list.dataset.drawn !== JSON.stringify(comments)) {
    list.dataset.drawn = JSON.stringify(comments);
    list.replaceChildren(...comments.map(commentRow));
  }
  all(".apply").forEach((button, index) => button.setAttribute("aria-pressed", applied.includes(comments[index].id)));
  $("editing").hidden = !editing;
  $("comment-save").textContent = editing ? "Save" : "Add";
  if (!editing) return;
  $("holders").textContent = counted(holders[editing.id] ?? 0, "answer");
  $("holders").href = withQuery(panel.dataset.holders, { show: `comment-${editing.id}` });
}

function commentRow(comment, index) {
  const row = $("comment-row").content.cloneNode(true);
  const apply = row.querySelector(".apply");
  if (index < 9) apply.dataset.keys = row.querySelector("kbd").textContent = index + 1;
  row.querySelector("span").textContent = comment.text;
  row.querySelector("b").textContent = comment.points ? signed(comment.points) : "";
  apply.onclick = (event) => {
    if (event.detail > 1) return; // A double click would put it on and take it off again.
    const others = applied.filter((id) => id !== comment.id);
    applied = others.length < applied.length ? others : [...applied, comment.id];
    edited();
  };
  row.querySelector(".edit").onclick = () => {
    showInForm(comment, comment);
    $("editing").scrollIntoView({ block: "nearest" });
    $("comment-text").focus();
  };
  return row;
}

function showInForm(comment, values) {
  editing = comment;
  $("comment-text").value = values?.text ?? "";
  $("comment-points").value = values?.points ?? "";
  $("deleting").hidden = true;
  drawComments();
}

function endEditing() {
  commentDraft("edit").clear();
  showInForm(null, commentDraft("new").get());
}

async function addComment(typed) {
  if (theirs) return;
  const comment = { text: typed.text, points: number(typed.points) ?? 0 };
  if (!(await sendMark(comment))) return;
  [edits, savedEdits] = [edits + 1, savedEdits + 1];
  if (!same(typed, typedComment())) return;
  commentDraft("new").clear();
  showInForm(null, null);
}

// Sends a change to the question, and takes what it did to this answer.
async function changeQuestion(method, address, body) {
  try {
    const known = stored.history.length;
    latest = await send(method, address, body);
    const isOwn = latest.history.slice(known).every((record) => record.change.id === latest.change);
    const sameAnswer = latest.revision.split("-")[1] === stored.revision.split("-")[1];
    // Any other revision is somebody else's work, which the next save must still run into.
    if (isOwn && sameAnswer) stored = latest;
    showProblem("");
  } catch (error) {
    if (!(error instanceof Unreachable)) await readLatest();
    throw error;
  }
  applied = commentsOf({ comment_ids: applied }).map((comment) => comment.id);
}

async function readLatest() {
  latest = JSON.parse((await fetchPage(panel.dataset.here)).getElementById("panel").dataset.state);
  editing &&= latest.comments.find((comment) => comment.id === editing.id) ?? null;
}

async function submitComment(event) {
  event.preventDefault();
  const [typed, was] = [typedComment(), editing];
  if (submitting || !(typed.text || typed.points)) return;
  submitting = true;
  document.activeElement.blur();
  await enqueue(async () => {
    if (!was) return addComment(typed);
    await changeQuestion("POST", panel.dataset.comment, { text: typed.text, points: number(typed.points) ?? 0, was });
    return endEditing();
  });
  submitting = false;
}

async function askToDelete() {
  await readLatest();
  if (!editing) return endEditing();
  const [holders, sole] = [latest.holders[editing.id] ?? 0, latest.sole[editing.id]];
  const unmarked = sole ? ` ${counted(sole, "answer")} will be unmarked again.` : "";
  $("deleting-text").textContent = `Delete \u201c${editing.text}\u201d, and take it off ${counted(holders, "answer")}?${unmarked}`;
  $("deleting").hidden = false;
}

async function deleteComment() {
  if (!editing) return;
  await changeQuestion("DELETE", panel.dataset.comment, editing);
  endEditing();
}

function setUpComments() {
  $("comment-form").onsubmit = submitComment;
  $("comment-form").oninput = () => commentDraft(editing ? "edit" : "new").set({ ...typedComment(), was: editing });
  $("comment-delete").onclick = () => enqueue(askToDelete);
  $("delete-confirm").onclick = () => enqueue(deleteComment);
  $("delete-cancel").onclick = () => ($("deleting").hidden = true);
  $("comment-cancel").onclick = endEditing;
  $("rule").onchange = ({ target }) => {
    const start = target.value;
    target.blur();
    enqueue(async () => {
      await changeQuestion("POST", panel.dataset.start, start);
      notify("New marks start from that score. Marks already given keep theirs.");
    });
  };
  const draft = commentDraft("edit").get() ?? commentDraft("new").get();
  showInForm(draft?.was ?? null, draft);
}
