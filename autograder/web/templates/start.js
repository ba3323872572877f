// Sets up each page as it is drawn, and the listeners that last for the tab's life.
const CLAIM_RENEWAL_MS = 30000;
// The name that was last typed in this tab, and in this browser.
const typedNames = ["sessionStorage", "localStorage"].map((storage) => storedValue(storage, "marker"));

function setUpPage(address) {
  panel = $("panel");
  clearTimeout(timer);
  [editing, theirs, startFrom, edits, savedEdits] = [null, null, null, 0, 0];
  // A reload must give this answer, not the next that is still to mark.
  drawnAt = new URL(panel?.dataset.here ?? address, location);
  if (panel) setUpPanel();
  if ($("group")) setUpGroup();
  if ($("undo")) $("undo").onclick = undoLast;
  if ($("marker")) $("marker").oninput = ({ target }) => rename(target.value);
}

// In place, since a new page would swallow the click that took the focus out of the box.
function rename(marker) {
  for (const name of typedNames) name.set(marker);
  for (const link of all("a[href]")) link.href = withQuery(link.href, { marker });
  drawnAt = new URL(withQuery(drawnAt, { marker }));
  history.replaceState(null, "", drawnAt);
}

function start() {
  document.body.append(Object.assign(document.createElement("p"), { id: "notice", role: "status", hidden: true }));
  setUpPage(location.href);
  if (drawnAt.href !== location.href) history.replaceState(null, "", drawnAt);
  setTimeout(renewClaim, 1000);
  setInterval(renewClaim, CLAIM_RENEWAL_MS);
  addEventListener("keydown", onKey);
  addEventListener("click", onClick);
  addEventListener("popstate", () => location.pathname + location.search !== drawnAt.pathname + drawnAt.search && location.reload());
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  addEventListener("pagehide", () => panel && releaseClaim());
  addEventListener("beforeunload", (event) => {
    if (!isUnsaved()) return;
    save();
    event.preventDefault();
  });
}

// A colleague's link carries their name, which must not sign the marks of whoever opens it.
const ownName = typedNames.map((name) => name.get()).find((name) => name !== null);
if (ownName !== undefined && ownName !== (new URL(location).searchParams.get("marker") ?? "")) {
  releaseClaim();
  location.replace(withQuery(location, { marker: ownName }));
} else start();
