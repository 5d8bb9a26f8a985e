// The log viewer. Only the lines in view, and the ends of a selection, are in the document.
import { find, make, rememberFocus } from "./dom.js";
import { copySelection, selectionEnds } from "./logcopy.js";
import { getJSON, LogModel } from "./logmodel.js";

/** @typedef {import("./logmodel.js").Line} Line */
/** @typedef {{element: HTMLElement, look: string}} Row */

const rowHeight = 20; // as in log.css
const maxHeight = 8_000_000; // browsers cap an element's height, so a longer log scrolls to scale
const marginPx = 16; // below the log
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
/** @type {Map<number, Row>} */
let drawn = new Map();
let selected = 0;
let following = false;
/** Where the log was scrolled to when it was last drawn. */
let lastTop = 0;
/** Whether the window too follows the log, which it stops when the user scrolls up the page. */
let windowFollows = false;
/** Whether the selected line's match is yet to be brought into view. */
let matchAwaited = false;
let search = { text: "", bytes: 0, lines: /** @type {number[]} */ ([]), count: 0, at: -1 };

/** How many pixels of log one pixel of scrolling moves. */
function scale() {
  const beyond = log.rows * rowHeight - scroller.clientHeight;
  return log.rows * rowHeight > maxHeight ? beyond / (maxHeight - scroller.clientHeight) : 1;
}

function draw() {
  // The event of a scroll may come only after the next lines, which would undo it.
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < rowHeight;
  if (following && scroller.scrollTop < lastTop && !atEnd) follow(false);
  space.style.height = `${Math.min(log.rows * rowHeight, maxHeight)}px`;
  if (following) showEnd();
  lastTop = scroller.scrollTop;
  const top = Math.max(0, scroller.scrollTop * scale());
  const first = Math.floor(top / rowHeight);
  const end = Math.min(log.rows, Math.ceil((top + scroller.clientHeight) / rowHeight));
  drawRows(Array.from({ length: end - first }, (_, i) => log.lineAt(first + i)));
  rows.style.transform = `translateY(${Math.round(first * rowHeight - top)}px)`;
  for (const ahead of [end + 60, Math.max(0, first - 60)]) log.line(log.lineAt(ahead));
  if (matchAwaited) showMatch();
}

/** @param {number[]} inView line numbers */
function drawRows(inView) {
  const restoreFocus = rememberFocus();
  const before = drawn;
  const ends = selectionEnds(rows);
  drawn = new Map();
  for (const number of [...new Set([...inView, ...ends])].sort((a, b) => a - b)) {
    const old = before.get(number);
    const row = old && !inView.includes(number) ? old : rowFor(number, old);
    row.element.classList.toggle("away", !inView.includes(number));
    row.element.classList.toggle("selected", number === selected);
    drawn.set(number, row);
  }
  for (const [number, old] of before) if (drawn.get(number) !== old) old.element.remove();
  // Rows that stay are not moved, which would lose a selection.
  [...drawn.values()].forEach(({ element }, i) => {
    if (rows.children[i] !== element) rows.insertBefore(element, rows.children[i] ?? null);
  });
  restoreFocus();
}

/**
 * Keeps the old row if it would look the same, as it does when a growing page was fetched again.
 * @param {number} number
 * @param {Row | undefined} old
 * @returns {Row}
 */
function rowFor(number, old) {
  const line = log.line(number);
  const fold = log.folds.get(number);
  const open = fold && log.isOpen(fold);
  const look = JSON.stringify([line, open]);
  return old?.look === look ? old : { element: drawRow(number, line, open), look };
}

const belowWindow = () => scroller.getBoundingClientRect().bottom - document.documentElement.clientHeight;

/** Fits the log into the rest of the window, and scrolls the page where that leaves it too little room. */
function showEnd() {
  panel.style.setProperty("--taken", `${Math.ceil(scroller.getBoundingClientRect().top + scrollY) + marginPx}px`);
  scroller.scrollTop = scroller.scrollHeight;
  if (windowFollows && belowWindow() > 0) scrollBy(0, belowWindow() + marginPx);
}

function showMatch() {
  const mark = drawn.get(selected)?.element.querySelector("mark");
  if (!mark || !log.isCurrent(selected)) return;
  matchAwaited = false;
  scroller.scrollLeft = 0;
  mark.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/**
 * @param {number} number
 * @param {Line | undefined} line
 * @param {boolean | undefined} open undefined for a line that starts no fold
 */
function drawRow(number, line, open) {
  const row = make("div", "row");
  const anchor = Object.assign(make("a", "number", String(number)), { href: `#L${number}`, tabIndex: -1 });
  const text = open === undefined ? make("span", "text") : make("button", "text fold");
  if (open !== undefined) text.ariaExpanded = String(open);
  text.append(...(line ? line.map(drawSpan) : [make("span", "dim", "…")]));
  row.dataset.line = String(number);
  row.append(anchor, text);
  return row;
}

/** @param {Line[number]} span */
function drawSpan(span) {
  return span.match ? make("mark", "", span.text) : make("span", span.class, span.text);
}

/** @param {boolean} on */
function follow(on) {
  following = windowFollows = on;
  matchAwaited = false;
  followButton.ariaPressed = String(on);
}

/** @param {number} line */
function show(line) {
  selected = Math.max(1, Math.min(line, log.outline.lines));
  follow(false);
  panel.style.removeProperty("--taken");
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
  const text = searchBox.value;
  if (text !== search.text || search.bytes !== log.outline.bytes) {
    foundText.textContent = text && "Searching…";
    const { bytes } = log.outline;
    const found = text ? await getJSON(`${log.source}/matches?${new URLSearchParams({ text })}`).catch(() => null) : { lines: [], count: 0 };
    if (text !== searchBox.value) return;
    if (!found) return void (foundText.textContent = "Search failed");
    search = { ...found, text, bytes, at: text === search.text ? search.at : Math.min(0, -step) };
  }
  log.sought = text;
  const { lines, count } = search;
  if (lines.length === 0) {
    foundText.textContent = text && "No match";
    return draw();
  }
  search.at = (search.at + step + lines.length) % lines.length;
  foundText.textContent = `${(search.at + 1).toLocaleString("en")} of ${count.toLocaleString("en")}`;
  show(lines[search.at]);
  matchAwaited = true;
  showMatch();
}

function allOpen() {
  return log.outline.folds.every((fold) => log.isOpen(fold));
}

function describe() {
  const { lines, folds, ended } = log.outline;
  const restoreFocus = rememberFocus();
  find("#log-size", HTMLElement).textContent = lines === 1 ? "1 line" : `${lines.toLocaleString("en")} lines`;
  stateText.textContent = ended ? "This job printed nothing." : "No output yet.";
  stateText.hidden = lines > 0;
  followButton.hidden = ended;
  foldsButton.hidden = folds.length === 0;
  foldsButton.textContent = allOpen() ? "Fold all" : "Unfold all";
  panel.style.setProperty("--digits", String(String(lines).length));
  restoreFocus();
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

scroller.addEventListener("scroll", draw);
let lastY = scrollY;
addEventListener("scroll", () => {
  if (belowWindow() <= 0) windowFollows = following;
  else if (scrollY < lastY) windowFollows = false;
  lastY = scrollY;
});
document.addEventListener("copy", (event) => copySelection(event, rows, log));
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
