// The scripts are joined into one module, in the order of `SCRIPTS` in views.py.
// This part sends requests one at a time, keeps drafts, and shows messages.
const $ = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const settings = () => JSON.parse($("page").dataset.settings);
const TAB = settings().tab;
const TIMEOUT_MS = 20000;
const NOTICE_MS = 8000;

let queue = Promise.resolve();
let noticeTimer;

class Unreachable extends Error {}

const shown = (points) => (points === null ? "\u2013" : String(+points.toFixed(3)));
const signed = (points) => (points > 0 ? "+" : "") + shown(points).replace("-", "\u2212");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

function number(text) {
  const plain = text.trim().replace(",", ".").replace("\u2212", "-");
  if (plain === "") return null;
  if (!/^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain)) throw new Error(`"${text}" is not a number.`);
  return Number(plain);
}

// A named value in the browser's storage. Marking goes on without it where that is off or full.
function storedValue(storage, key) {
  const attempt = (step) => {
    try {
      return step(window[storage]);
    } catch {
      return null;
    }
  };
  return {
    get: () => attempt((values) => JSON.parse(values.getItem(key))),
    set: (value) => attempt((values) => values.setItem(key, JSON.stringify(value))),
    clear: () => attempt((values) => values.removeItem(key)),
  };
}

// The same, apart for each folder and marker.
const kept = (storage, ...name) => storedValue(storage, JSON.stringify([settings().scope, ...name]));

function notify(text) {
  $("notice").textContent = text;
  $("notice").hidden = !text;
  clearTimeout(noticeTimer);
  if (text) noticeTimer = setTimeout(notify, NOTICE_MS, "");
}

function showProblem(text) {
  if (!$("problem")) return notify(text);
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

function enqueue(step) {
  queue = queue.then(step).catch((error) => showProblem(error.message)).then(() => panel && draw());
  return queue;
}

async function request(address, options = {}) {
  const headers = { ...settings().headers, "X-Tab": TAB };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(address, { headers, signal, ...options }).catch(() => null);
  if (!response) throw new Unreachable("The server does not answer. Your text is kept. Check that it is running.");
  if (response.status === 401 || response.status === 403) {
    throw new Unreachable("The server no longer accepts this tab. Your text is kept. Open its address again.");
  }
  return response;
}

async function send(method, address, body) {
  const response = await request(address, { method, body: JSON.stringify(body) });
  const reply = await response.json().catch(() => ({ error: `Not saved: the server answered ${response.status}.` }));
  if (reply.error) throw new Error(reply.error);
  if (reply.change) rememberForUndo(reply.change);
  return { ...reply, refused: response.status === 409 };
}

async function fetchPage(address) {
  const page = new DOMParser().parseFromString(await (await request(address)).text(), "text/html");
  if (!page.getElementById("page")) throw new Error("The server could not show that page.");
  return page;
}
