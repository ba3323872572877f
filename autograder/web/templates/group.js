// The panel that marks a group of answers at once.
const GROUP_BOXES = ["comment-text", "comment-points", "points"];

const groupDraft = () => kept("localStorage", "group", $("group").dataset.question, $("group").dataset.id);
const chosenMembers = () => all(".member:checked");

function drawGroup() {
  const scored = chosenMembers().filter((box) => "scored" in box.dataset).length;
  $("replacing").hidden = !scored || !$("points").value;
  $("replacing").querySelector("span").textContent = `Replace the ${counted(scored, "mark")} already given`;
  const skipped = $("replacing").hidden || $("replace").checked ? 0 : scored;
  $("apply").textContent = `Apply to ${counted(chosenMembers().length - skipped, "answer")}`;
  for (const [row, box] of [[".scores", "points"], [".adjustments", "comment-points"]]) {
    for (const button of all(`${row} button`)) button.setAttribute("aria-pressed", +button.value === parseFloat($(box).value));
  }
}

function groupEdited() {
  const left = all(".member:not(:checked)").map((box) => box.value);
  groupDraft().set({ boxes: GROUP_BOXES.map((id) => $(id).value), left });
  drawGroup();
}

function adjust(points) {
  const { reason } = $("group").dataset;
  const suggested = (sign) => (sign > 0 ? `Part credit: ${reason}` : `Deduction: ${reason}`);
  const text = $("comment-text");
  $("comment-points").value = points;
  if (reason && ["", suggested(1), suggested(-1)].includes(text.value)) text.value = suggested(points);
  if (!text.value) text.focus();
  groupEdited();
}

function groupChange() {
  const ids = (boxes) => boxes.map((box) => +box.value);
  return {
    revisions: Object.fromEntries(chosenMembers().map((box) => [box.value, box.dataset.revision])),
    points: number($("points").value),
    replace: $("replace").checked,
    add: ids(all(".reusable:checked").filter((box) => !box.defaultChecked || $("points").value)),
    remove: ids(all(".reusable:not(:checked)").filter((box) => box.defaultChecked)),
    text: $("comment-text").value,
    comment_points: number($("comment-points").value) ?? 0,
  };
}

function applyToGroup(event) {
  event.preventDefault();
  const isEmpty = GROUP_BOXES.every((id) => !$(id).value) && all(".reusable").every((box) => box.checked === box.defaultChecked);
  if (isEmpty) return showProblem(event.submitter && $("notice").hidden ? "Choose points or a comment first." : "");
  return leave(drawnAt.href, async () => {
    const change = groupChange();
    const reply = await send("POST", $("group").dataset.save, change).catch(async (error) => {
      // The answers are shown as they now are, and the draft comes back with them.
      if (!(error instanceof Unreachable)) swap(await fetchPage(drawnAt.href), drawnAt.href);
      throw error;
    });
    groupDraft().clear();
    return `Marked ${counted(reply.marked, "answer")}.`;
  });
}

function setUpGroup() {
  const draft = groupDraft().get();
  GROUP_BOXES.forEach((id, index) => ($(id).value = draft?.boxes[index] ?? ""));
  for (const box of all(".member")) box.checked = !draft?.left.includes(box.value);
  $("replace").checked = all(".member").every((box) => "scored" in box.dataset);
  setUpPointButtons(groupEdited, () => +$("points").dataset.possible);
  for (const button of all(".adjustments button")) button.onclick = () => adjust(button.value);
  $("page").oninput = groupEdited;
  $("group").onsubmit = applyToGroup;
  drawGroup();
}
