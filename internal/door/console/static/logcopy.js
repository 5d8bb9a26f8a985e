// Copying from the log, of which the document holds only the rows in view and the two ends of a selection.
import { copy } from "./clipboard.js";
import { find } from "./dom.js";
import { tell } from "./notice.js";

function selectedRange() {
  const selection = getSelection();
  return selection?.rangeCount ? selection.getRangeAt(0) : null;
}

/** @param {Element} row */
const numberOf = (row) => Number(row.getAttribute("data-line"));

/**
 * Gives the first and last row of the selection, or none.
 * @param {HTMLElement} rows
 */
function endRows(rows) {
  const range = selectedRange();
  const touched = [...rows.children].filter((row) => range?.intersectsNode(row));
  return touched.length > 0 ? [touched[0], touched[touched.length - 1]] : [];
}

/**
 * Gives the lines whose rows must stay in the document, lest the selection shrink.
 * @param {HTMLElement} rows
 */
export const selectionEnds = (rows) => endRows(rows).map(numberOf);

/**
 * @param {Range} range
 * @param {Element} row
 */
function selectedText(range, row) {
  const part = new Range();
  part.selectNodeContents(find(".text", HTMLElement, row));
  const { startContainer, startOffset, endContainer, endOffset } = range;
  if (range.compareBoundaryPoints(Range.START_TO_START, part) > 0) part.setStart(startContainer, startOffset);
  if (range.compareBoundaryPoints(Range.END_TO_END, part) < 0) part.setEnd(endContainer, endOffset);
  return part.toString();
}

/**
 * Copies every line between the ends of the selection. Select All in the log takes the whole log.
 * @param {ClipboardEvent} event
 * @param {HTMLElement} rows
 * @param {import("./logmodel.js").LogModel} log
 */
export async function copySelection(event, rows, log) {
  const range = selectedRange();
  const [top, bottom] = endRows(rows);
  if (!range || range.collapsed || !top || document.activeElement?.matches("input, textarea")) return;
  const all = range.intersectsNode(find("header", HTMLElement));
  if (all && !document.activeElement?.closest("#log")) return;
  event.preventDefault();
  const [first, last] = all ? [1, log.outline.lines] : [numberOf(top) + 1, numberOf(bottom) - 1];
  const head = all ? [] : [selectedText(range, top)];
  const tail = all || top === bottom ? [] : [selectedText(range, bottom)];
  const known = log.knownTexts(first, last);
  const between = known ?? (await log.fetchTexts(first, last).catch(() => null));
  if (!between) return void tell("The selected lines cannot be loaded, so nothing was copied.", true);
  const text = head.concat(between, tail).join("\n");
  if (known) event.clipboardData?.setData("text/plain", text);
  else await copy(text);
}
