import { find, make, rememberFocus } from "./dom.js";

const notice = find("#notice", HTMLElement);
const noticeMs = 5000;

/**
 * Shows a message, and returns its box. That of a failure stays until it is dismissed.
 * @param {string} message
 * @param {boolean} failed
 */
export function tell(message, failed) {
  const box = make("p", failed ? "failed" : "");
  const text = make("span");
  text.append(...message.split("`").map((part, i) => (i % 2 ? make("code", "", part) : part)));
  const dismiss = make("button", "quiet", "Dismiss");
  const remove = () => box.isConnected && show();
  dismiss.onclick = remove;
  box.append(text, dismiss);
  show(box);
  if (!failed) setTimeout(remove, noticeMs);
  return box;
}

/** @param {HTMLElement[]} boxes */
function show(...boxes) {
  const restoreFocus = rememberFocus();
  notice.replaceChildren(...boxes);
  restoreFocus();
}
