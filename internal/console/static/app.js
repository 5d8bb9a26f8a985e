// Signing in, actions, live updates and keys, for every page.
import { find, make, morph } from "./dom.js";

const main = find("main", HTMLElement);
const notice = find("#notice", HTMLElement);
const disconnected = find("#disconnected", HTMLElement);
const heartbeatMs = 5000;
const patienceMs = 10000;
const noticeMs = 5000;

/**
 * Shows a message. That of a failure stays until it is dismissed.
 * @param {string} message
 * @param {boolean} failed
 */
function tell(message, failed) {
  const box = make("p", failed ? "failed" : "");
  const text = make("span");
  text.append(...message.split("`").map((part, i) => (i % 2 ? make("code", "", part) : part)));
  const dismiss = make("button", "quiet", "Dismiss");
  dismiss.onclick = () => box.remove();
  box.append(text, dismiss);
  notice.replaceChildren(box);
  if (!failed) setTimeout(() => box.remove(), noticeMs);
}

let latestRefresh = 0;

/** Brings the page up to date. */
async function refresh() {
  const turn = ++latestRefresh;
  const response = await fetch(location.pathname + location.search, { signal: AbortSignal.timeout(patienceMs) });
  if (!response.headers.get("Content-Type")?.startsWith("text/html")) throw new Error("the service is stopping");
  if (String(response.status) !== main.dataset.status) return location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== latestRefresh) return;
  morph(main, find("main", HTMLElement, fresh));
  document.title = fresh.title;
}

async function stayLive() {
  for (;;) {
    const interval = Number(main.dataset.refresh);
    await new Promise((resolve) => {
      setTimeout(resolve, disconnected.hidden ? interval || heartbeatMs : 1000);
      document.onvisibilitychange = resolve;
    });
    if (document.hidden) continue;
    try {
      if (interval) await refresh();
      else await fetch("/api/health", { signal: AbortSignal.timeout(patienceMs) });
      disconnected.hidden = true;
    } catch {
      disconnected.hidden = false;
    }
  }
}

/**
 * Carries out an action, and shows its outcome.
 * @param {string} path
 * @param {URLSearchParams} body
 */
async function post(path, body) {
  const response = await fetch(path, { method: "POST", body, headers: { "Actiond-Key": localStorage.getItem("key") ?? "" } }).catch(() => null);
  if (!response?.ok) {
    tell(response ? await response.text() : "The service does not answer. Start it with `actiond start -d`.", true);
    return;
  }
  /** @type {{message?: string, location?: string, key?: string}} */
  const outcome = await response.json();
  if (outcome.key) localStorage.setItem("key", outcome.key);
  if (path === "/sign-out") localStorage.removeItem("key");
  if (outcome.location) return location.assign(outcome.location);
  if (outcome.message) tell(outcome.message, false);
  await refresh().catch(() => (disconnected.hidden = false));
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
  form.ariaBusy = "true";
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  await post(form.getAttribute("action") ?? "", body).finally(() => (form.ariaBusy = null));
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

addEventListener("hashchange", redeemCode);
redeemCode().then(stayLive);
