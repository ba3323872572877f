const $ = (id) => document.getElementById(id);
const LONGEST_WAIT_MS = 10000;

// A personal link has its token after the #, which a browser sends to no server.
function readLink() {
  const form = $("sign-in");
  if (!form || !location.hash) return;
  form.elements.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  if ("atOnce" in form.dataset) form.submit();
}
readLink();
addEventListener("hashchange", readLink);

// Fetches the page's live parts again for as long as it asks to be, ever less often.
const liveParts = (page) => ["live", "students"].map((id) => page.getElementById(id)).filter(Boolean);
const textOf = (parts) => parts.map((part) => part.outerHTML).join("");

async function follow(slower = 1, shown = textOf(liveParts(document))) {
  const wait = Number($("live")?.dataset.again);
  if (!wait) return;
  await new Promise((go) => setTimeout(go, Math.min(wait * slower, LONGEST_WAIT_MS)));
  const text = document.hidden ? "" : await fetch(location.href).then((reply) => reply.text()).catch(() => "");
  const fresh = liveParts(new DOMParser().parseFromString(text, "text/html"));
  if (!fresh.length || textOf(fresh) === shown) return follow(slower * 1.3, shown);
  for (const part of fresh) $(part.id).replaceWith(part);
  return follow();
}
follow();

addEventListener("submit", (event) => {
  const question = event.target.dataset.ask;
  if (question && !confirm(question)) event.preventDefault();
});

addEventListener("change", ({ target }) => {
  const limit = target.dataset.mb;
  if (!limit) return;
  const tooLarge = target.files[0]?.size > limit * 2 ** 20;
  target.setCustomValidity(tooLarge ? `This is over ${limit} MB. Clear the notebook's outputs, or leave data files out.` : "");
  if (tooLarge) target.reportValidity();
});

addEventListener("click", async (event) => {
  const { dataset } = event.target;
  // The browser's own Back keeps what was typed.
  if ("back" in dataset) {
    event.preventDefault();
    history.back();
  }
  if (dataset.copy) {
    $(dataset.copy).select();
    await navigator.clipboard.writeText($(dataset.copy).value);
    event.target.textContent = "Copied";
  }
});
