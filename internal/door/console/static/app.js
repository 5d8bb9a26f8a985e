// Signing in, actions, live updates and keys, for every page.
import { copy } from "./clipboard.js";
import { confirmed } from "./confirm.js";
import { find, morph } from "./dom.js";
import { tell } from "./notice.js";
import { ask, download, keepKey, sessionKey } from "./session.js";
import { guardButtons } from "./settle.js";

const main = find("main", HTMLElement);
const disconnected = find("#disconnected", HTMLElement);
const heartbeatMs = 5000;
const patienceMs = 10000;
const reconnectMs = 1000;
const signedOut = "401";

const scrollKey = () => `scroll ${location.href}`;

/** Scrolls as the browser would have, had the page been there when it loaded. */
function restoreScroll() {
  const [arrival] = performance.getEntriesByType("navigation");
  const returned = arrival instanceof PerformanceNavigationTiming && arrival.type !== "navigate";
  const left = sessionStorage.getItem(scrollKey());
  if (returned && left) scrollTo(0, Number(left));
  else document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

/**
 * Puts the page that the address names in place of the sign-in page.
 * @param {Document} fresh
 */
async function enter(fresh) {
  const content = find("main", HTMLElement, fresh);
  morph(find("header nav", HTMLElement), find("header nav", HTMLElement, fresh));
  Object.assign(main.dataset, content.dataset);
  main.replaceChildren(...content.childNodes);
  document.title = fresh.title;
  document.documentElement.classList.remove("opening");
  restoreScroll();
  const file = main.querySelector("a[data-download=now]");
  if (file instanceof HTMLAnchorElement) download(file.href);
  await Promise.all([...main.querySelectorAll("script")].map((script) => import(script.src)));
}

let latestRefresh = 0;
/** Starts the wait for the next update again. */
let wake = () => {};
/** @type {HTMLElement | undefined} the notice that an action got no answer */
let unanswered;

/** @param {boolean} answers */
function noteService(answers) {
  if (answers && unanswered?.isConnected) tell("The service is back. Your last action got no answer.", false);
  disconnected.hidden = answers;
}

/** Brings the page up to date. */
async function refresh() {
  const turn = ++latestRefresh;
  const response = await ask(location.href, { headers: { Accept: "text/html" }, signal: AbortSignal.timeout(patienceMs) });
  if (!response.headers.get("Content-Type")?.startsWith("text/html")) throw new Error("the service is stopping");
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== latestRefresh) return;
  if (String(response.status) !== main.dataset.status) {
    return main.dataset.status === signedOut ? enter(fresh) : location.reload();
  }
  morph(main, find("main", HTMLElement, fresh));
  document.title = fresh.title;
}

/** Updates the page out of turn. What it then shows may ask for another pace. */
async function catchUp() {
  await refresh().then(() => noteService(true), () => noteService(false));
  wake();
}

async function stayLive() {
  for (;;) {
    const due = await new Promise((resolve) => {
      setTimeout(resolve, disconnected.hidden ? Number(main.dataset.refresh) || heartbeatMs : reconnectMs, true);
      document.onvisibilitychange = () => resolve(true);
      wake = () => resolve(false);
    });
    if (!due || document.hidden) continue;
    try {
      if (Number(main.dataset.refresh)) await refresh();
      else await fetch("/api/health", { signal: AbortSignal.timeout(patienceMs) });
      noteService(true);
    } catch {
      noteService(false);
    }
  }
}

/**
 * Carries out an action, and shows its outcome.
 * @param {string} path
 * @param {URLSearchParams} body
 */
async function post(path, body) {
  const response = await ask(path, { method: "POST", body }).catch(() => null);
  if (!response) {
    unanswered = tell("The service does not answer. Start it with `actiond start -d`.", true);
    noteService(false);
    return wake();
  }
  if (!response.ok) return void tell(await response.text(), true);
  /** @type {{message?: string, location?: string, key?: string}} */
  const outcome = await response.json();
  if (outcome.key) keepKey(outcome.key);
  if (path === "/sign-out") keepKey("");
  if (outcome.location) return location.assign(outcome.location);
  if (outcome.message) tell(outcome.message, false);
  await catchUp();
}

async function redeemCode() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (!code) return;
  history.replaceState(null, "", location.pathname + location.search);
  await post("/sign-in", new URLSearchParams({ code }));
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  // Read before asking, since the page may change meanwhile.
  const path = form.getAttribute("action") ?? "";
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  if (form.dataset.confirm && !(await confirmed(form.dataset.confirm))) return;
  form.ariaBusy = "true";
  await post(path, body).finally(() => (form.ariaBusy = null));
});

document.addEventListener("click", (event) => {
  const file = event.target instanceof Element ? event.target.closest("a[data-download]") : null;
  if (!(file instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  download(file.href);
});

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element ? target.closest("button[data-copy]") : null;
  if (button) copy(button.getAttribute("data-copy") ?? "");
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key !== "/" || event.target instanceof HTMLInputElement || !(search instanceof HTMLInputElement)) return;
  event.preventDefault();
  search.focus();
});

find("#theme", HTMLElement).onclick = () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = chosen === system ? "" : chosen;
  localStorage.setItem("theme", root.dataset.theme);
};

async function start() {
  await redeemCode();
  if (main.dataset.status === signedOut && document.documentElement.classList.contains("opening")) await catchUp();
  document.documentElement.classList.remove("opening");
  await stayLive();
}

addEventListener("hashchange", redeemCode);
addEventListener("pagehide", () => sessionStorage.setItem(scrollKey(), String(scrollY)));
// Another tab has signed in or out, perhaps while the browser kept this page for its Back button.
addEventListener("storage", ({ key }) => key === "key" && catchUp());
addEventListener("pageshow", ({ persisted }) => persisted && !sessionKey() && location.reload());
guardButtons();
start();
