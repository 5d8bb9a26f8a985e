// What the browser knows of a log: its outline, the pages fetched, and which folds are closed.
import { ask } from "./session.js";

/** @typedef {{text: string, class?: string, match?: boolean}[]} Line */
/** @typedef {{first: number, last: number, failed: boolean}} Fold */
/** @typedef {{lines: number, bytes: number, folds: Fold[], pageLines: number, version: string, ended: boolean}} Outline */

const pagesKept = 200;

/** @param {string} url */
export async function getJSON(url) {
  const response = await ask(url);
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

export class LogModel {
  /** @type {Outline} */
  outline = { lines: 0, bytes: 0, folds: [], pageLines: 1, version: "", ended: false };
  /** How many lines no closed fold hides. */
  rows = 0;
  /** The text that the server marks in the lines. */
  sought = "";
  /** @type {Map<number, Fold>} by first line */
  folds = new Map();
  /** @type {Map<number, boolean>} the folds that were opened or closed on purpose */
  #chosen = new Map();
  /** @type {[number, number][]} first and last lines, in order */
  #hidden = [];
  /** @type {Map<number, {lines: Line[], bytes: number, sought: string}>} each with what held when it was asked for */
  #pages = new Map();
  /** @type {Set<number>} */
  #loading = new Set();

  /**
   * @param {string} source
   * @param {() => void} onPage
   */
  constructor(source, onPage) {
    this.source = source;
    this.onPage = onPage;
  }

  async update() {
    /** @type {Outline} */
    const outline = await getJSON(`${this.source}/outline`);
    if (outline.version !== this.outline.version) this.#pages.clear();
    this.outline = outline;
    this.folds = new Map(outline.folds.map((fold) => [fold.first, fold]));
    this.#layOut();
  }

  /** @param {Fold} fold */
  isOpen(fold) {
    return this.#chosen.get(fold.first) ?? (fold.failed || fold.last === 0);
  }

  /**
   * @param {Fold[]} folds
   * @param {boolean} open
   */
  setOpen(folds, open) {
    for (const fold of folds) this.#chosen.set(fold.first, open);
    this.#layOut();
  }

  /** @param {number} line */
  reveal(line) {
    this.setOpen(this.outline.folds.filter((fold) => fold.first < line && line <= (fold.last || Infinity)), true);
  }

  #layOut() {
    this.#hidden = [];
    this.rows = this.outline.lines;
    let hiddenTo = 0;
    for (const fold of this.outline.folds) {
      if (fold.first <= hiddenTo || this.isOpen(fold)) continue;
      hiddenTo = fold.last || this.outline.lines;
      this.#hidden.push([fold.first + 1, hiddenTo]);
      this.rows -= hiddenTo - fold.first;
    }
  }

  /** @param {number} row counted from 0 */
  lineAt(row) {
    let line = row + 1;
    for (const [first, last] of this.#hidden) {
      if (first > line) break;
      line += last - first + 1;
    }
    return line;
  }

  /** @param {number} line one that is not hidden */
  rowOf(line) {
    return this.#hidden.reduce((row, [first, last]) => (last < line ? row - (last - first + 1) : row), line - 1);
  }

  /**
   * Returns a line if it is here, and fetches its page if that is missing or out of date.
   * @param {number} number
   * @returns {Line | undefined}
   */
  line(number) {
    const index = this.#pageOf(number);
    if (number <= this.outline.lines && !this.isCurrent(number)) this.#load(index);
    return this.#pages.get(index)?.lines[(number - 1) % this.outline.pageLines];
  }

  /** @param {number} number */
  #pageOf(number) {
    return Math.floor((number - 1) / this.outline.pageLines);
  }

  /** @param {number} number of a line */
  isCurrent(number) {
    const page = this.#pages.get(this.#pageOf(number));
    return page !== undefined && page.bytes >= this.outline.bytes && page.sought === this.sought;
  }

  /**
   * Gives the text of some lines, if all are here.
   * @param {number} first
   * @param {number} last
   */
  knownTexts(first, last) {
    const texts = [];
    for (let number = first; number <= last; number++) {
      const line = this.line(number);
      if (!line) return null;
      texts.push(line.map((span) => span.text).join(""));
    }
    return texts;
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  async fetchTexts(first, last) {
    /** @type {string[]} */
    let texts = [];
    while (first + texts.length <= last) {
      const more = await getJSON(`${this.source}/texts?first=${first + texts.length}&last=${last}`);
      if (more.length === 0) throw new Error("the log has started over");
      texts = texts.concat(more);
    }
    return texts;
  }

  /** @param {number} index */
  async #load(index) {
    // Few at a time, so that dragging the scroll bar leaves no queue of pages that nobody will see.
    if (this.#loading.has(index) || this.#loading.size >= 4) return;
    this.#loading.add(index);
    const { pageLines, bytes, lines } = this.outline;
    const { sought } = this;
    try {
      const fetched = await getJSON(`${this.source}/pages/${index}?${new URLSearchParams({ text: sought })}`);
      const page = { lines: fetched, bytes: (index + 1) * pageLines < lines ? Infinity : bytes, sought };
      if (this.#pages.size >= pagesKept) this.#pages.delete([...this.#pages.keys()][0]);
      this.#pages.set(index, page);
    } catch {
      await new Promise((resolve) => setTimeout(resolve, 1000)); // the page's banner says why
    }
    this.#loading.delete(index);
    this.onPage();
  }
}
