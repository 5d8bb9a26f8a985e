// What the browser knows of a log: its outline, the pages fetched, and which folds are closed.
import { ask } from "./session.js";

/** @typedef {{text: string, class?: string}[]} Line */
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
  /** @type {Map<number, Fold>} by first line */
  folds = new Map();
  /** @type {Map<number, boolean>} the folds that were opened or closed on purpose */
  #chosen = new Map();
  /** @type {[number, number][]} first and last lines, in order */
  #hidden = [];
  /** @type {Map<number, {lines: Line[], bytes: number}>} each with the log's size when it was asked for */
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
   * Returns a line if it is here, and fetches its page if that is missing or may have grown.
   * @param {number} number
   * @returns {Line | undefined}
   */
  line(number) {
    const { pageLines, bytes, lines } = this.outline;
    const index = Math.floor((number - 1) / pageLines);
    const page = this.#pages.get(index);
    const outgrown = page && page.bytes < bytes;
    if (number <= lines && (!page || outgrown)) this.#load(index);
    return page?.lines[(number - 1) % pageLines];
  }

  /** @param {number} index */
  async #load(index) {
    // Few at a time, so that dragging the scroll bar leaves no queue of pages that nobody will see.
    if (this.#loading.has(index) || this.#loading.size >= 4) return;
    this.#loading.add(index);
    const { pageLines, bytes, lines } = this.outline;
    try {
      const page = { lines: await getJSON(`${this.source}/pages/${index}`), bytes: (index + 1) * pageLines < lines ? Infinity : bytes };
      if (this.#pages.size >= pagesKept) this.#pages.delete([...this.#pages.keys()][0]);
      this.#pages.set(index, page);
    } catch {
      await new Promise((resolve) => setTimeout(resolve, 1000)); // the page's banner says why
    }
    this.#loading.delete(index);
    this.onPage();
  }
}
