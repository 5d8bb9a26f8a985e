// The log viewer. Only the lines in view are in the document.
import { find, make } from "./dom.js";
import { getJSON, LogModel } from "./logmodel.js";

/** @typedef {import("./logmodel.js").Line} Line */

const rowHeight = 20; // as in log.css
const maxHeight = 8_000_000; // browsers cap an element's height, so a longer log scrolls to scale
const pollMs = 400;

const panel = find("#log", HTMLElement);
const scroller = find("#log-scroll", HTMLElement);
const space = find("#log-space", HTMLElement);
const rows = find("#log-rows", HTMLElement);
const stateText = find("#log-state", HTMLElement);
const followButton = find("#log-follow", HTMLElement);
const foldsButton = find("#log-folds", HTMLElement);
const searchBox = find("#log-search input", HTMLInputElement);
const foundText = find("#log-found", HTMLElement);

const log = new LogModel(panel.dataset.source ?? "", draw);
/** @type {Map<number, {element: HTMLElement, line: Line | undefined, look: string}>} */
let drawn = new Map();
let selected = 0;
let following = false;
let search = { text: "", bytes: 0, lines: /** @type {number[]} */ ([]), count: 0, at: -1 };

/** How many pixels of log one pixel of scrolling moves. */
function scale() {
  const beyond = log.rows * rowHeight - scroller.clientHeight;
  return log.rows * rowHeight > maxHeight ? beyond / (maxHeight - scroller.clientHeight) : 1;
}

function draw() {
  space.style.height = `${Math.min(log.rows * rowHeight, maxHeight)}px`;
  if (following) scroller.scrollTop = scroller.scrollHeight;
  const top = Math.max(0, scroller.scrollTop * scale());
  const first = Math.floor(top / rowHeight);
  const end = Math.min(log.rows, Math.ceil((top + scroller.clientHeight) / rowHeight));
  const before = drawn;
  drawn = new Map();
  for (let row = first; row < end; row++) {
    const number = log.lineAt(row);
    const line = log.line(number);
    const fold = log.folds.get(number);
    const open = fold && log.isOpen(fold);
    const look = `${number === selected} ${open} ${search.text}`;
    const old = before.get(number);
    drawn.set(number, old && old.line === line && old.look === look ? old : { element: drawRow(number, line, open), line, look });
  }
  for (const [number, old] of before) if (drawn.get(number) !== old) old.element.remove();
  // Rows that stay are not moved, which would lose a selection.
  [...drawn.values()].forEach(({ element }, i) => rows.children[i] === element || rows.insertBefore(element, rows.children[i] ?? null));
  rows.style.transform = `translateY(${Math.round(first * rowHeight - top)}px)`;
  for (const ahead of [end + 60, Math.max(0, first - 60)]) log.line(log.lineAt(ahead));
}

/**
 * @param {number} number
 * @param {Line | undefined} line
 * @param {boolean | undefined} open undefined for a line that starts no fold
 */
function drawRow(number, line, open) {
  const row = make("div", number === selected ? "row selected" : "row");
  const anchor = Object.assign(make("a", "number", String(number)), { href: `#L${number}`, tabIndex: -1 });
  const text = open === undefined ? make("span", "text") : make("button", "text fold");
  if (open !== undefined) text.ariaExpanded = String(open);
  text.append(...(line ? marked(line) : [make("span", "dim", "…")]));
  row.dataset.line = String(number);
  row.append(anchor, text);
  return row;
}

/**
 * Gives a line's spans, with what is searched for marked even where it crosses two.
 * @param {Line} line
 */
function marked(line) {
  const whole = line.map((span) => span.text).join("").toLowerCase();
  const hit = new Uint8Array(whole.length);
  for (let at = whole.indexOf(search.text); search.text && at >= 0; at = whole.indexOf(search.text, at + 1)) hit.fill(1, at, at + search.text.length);
  let offset = 0;
  return line.flatMap((span) => {
    const pieces = [];
    for (let from = 0, to = 1; to <= span.text.length; to++) {
      if (to < span.text.length && hit[offset + to] === hit[offset + from]) continue;
      pieces.push(hit[offset + from] ? make("mark", "", span.text.slice(from, to)) : make("span", span.class, span.text.slice(from, to)));
      from = to;
    }
    offset += span.text.length;
    return pieces;
  });
}

/** @param {boolean} on */
function follow(on) {
  following = on;
  followButton.ariaPressed = String(on);
}

/** @param {number} line */
function show(line) {
  selected = Math.max(1, Math.min(line, log.outline.lines));
  follow(false);
  log.reveal(selected);
  draw();
  scroller.scrollTop = (log.rowOf(selected) * rowHeight - scroller.clientHeight / 3) / scale();
  draw();
}

/** @param {string} hash */
function lineIn(hash) {
  return Number(/^#L(\d+)$/.exec(hash)?.[1] ?? 0);
}

function showLinkedLine() {
  if (!lineIn(location.hash)) return;
  show(lineIn(location.hash));
  panel.scrollIntoView({ block: "nearest" });
  scroller.focus({ preventScroll: true });
}

/** @param {number} step 1 for the next match, -1 for the one before */
async function seek(step) {
  const text = searchBox.value.toLowerCase();
  if (text !== search.text || search.bytes !== log.outline.bytes) {
    foundText.textContent = text && "Searching…";
    const { bytes } = log.outline;
    const found = text ? await getJSON(`${log.source}/matches?${new URLSearchParams({ text })}`).catch(() => null) : { lines: [], count: 0 };
    if (text !== searchBox.value.toLowerCase()) return;
    if (!found) return void (foundText.textContent = "Search failed");
    search = { ...found, text, bytes, at: text === search.text ? search.at : Math.min(0, -step) };
  }
  const { lines, count } = search;
  if (lines.length === 0) {
    foundText.textContent = text && "No match";
    return draw();
  }
  search.at = (search.at + step + lines.length) % lines.length;
  foundText.textContent = `${(search.at + 1).toLocaleString("en")} of ${count.toLocaleString("en")}`;
  show(lines[search.at]);
}

function allOpen() {
  return log.outline.folds.every((fold) => log.isOpen(fold));
}

function describe() {
  const { lines, folds, ended } = log.outline;
  find("#log-size", HTMLElement).textContent = lines === 1 ? "1 line" : `${lines.toLocaleString("en")} lines`;
  stateText.textContent = ended ? "This job printed nothing." : "No output yet.";
  stateText.hidden = lines > 0;
  followButton.hidden = ended;
  foldsButton.hidden = folds.length === 0;
  foldsButton.textContent = allOpen() ? "Fold all" : "Unfold all";
  panel.style.setProperty("--digits", String(String(lines).length));
}

/** Opens at the line that the address names, else at the end of a live log, else at the first finding. */
function start() {
  const finding = document.querySelector("a.jump");
  if (lineIn(location.hash)) showLinkedLine();
  else if (!log.outline.ended) follow(true);
  else if (finding instanceof HTMLAnchorElement) show(lineIn(finding.hash));
}

async function watch() {
  for (let started = false; !log.outline.ended; await new Promise((resolve) => setTimeout(resolve, pollMs))) {
    if (started && document.hidden) continue;
    try {
      await log.update();
    } catch {
      stateText.textContent = "The log cannot be loaded. Trying again…";
      continue;
    }
    describe();
    if (!started) start();
    started = true;
    draw();
  }
  follow(false);
}

let lastTop = 0;
scroller.addEventListener("scroll", () => {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < rowHeight;
  if (scroller.scrollTop < lastTop && !atEnd) follow(false);
  lastTop = scroller.scrollTop;
  draw();
});
new ResizeObserver(() => requestAnimationFrame(draw)).observe(scroller);

rows.addEventListener("click", (event) => {
  const target = event.target instanceof Element ? event.target.closest(".number, .fold") : null;
  const number = Number(target?.parentElement?.dataset.line);
  const fold = log.folds.get(number);
  if (target instanceof HTMLAnchorElement) {
    event.preventDefault();
    history.replaceState(null, "", target.hash);
    selected = number;
  } else if (fold) {
    log.setOpen([fold], !log.isOpen(fold));
  } else {
    return;
  }
  follow(false);
  describe();
  draw();
  drawn.get(number)?.element.querySelector("button")?.focus({ preventScroll: true });
});

// A link to the line that the address already names changes nothing that would fire an event.
document.addEventListener("click", ({ target }) => target instanceof HTMLAnchorElement && target.matches(".jump") && target.hash === location.hash && showLinkedLine());
addEventListener("hashchange", showLinkedLine);
find("#log-search", HTMLElement).onsubmit = (event) => {
  event.preventDefault();
  seek(1);
};
find("#log-previous", HTMLElement).onclick = () => seek(-1);
searchBox.oninput = () => searchBox.value === "" && seek(1);
followButton.onclick = () => {
  follow(!following);
  draw();
};
foldsButton.onclick = () => {
  log.setOpen(log.outline.folds, !allOpen());
  describe();
  draw();
};
watch();
