import { make, rememberFocus } from "./dom.js";
import { tell } from "./notice.js";

/**
 * Puts text on the clipboard, and says whether it did.
 * @param {string} text
 */
export async function copy(text) {
  // Only a secure context has navigator.clipboard.
  const written = await navigator.clipboard?.writeText(text).then(() => true, () => false);
  if (written || copyFromField(text)) tell("Copied.", false);
  else tell("The browser did not allow the copy. Select the text, and copy it with the keyboard.", true);
}

/** @param {string} text */
function copyFromField(text) {
  const restoreFocus = rememberFocus();
  const field = Object.assign(make("textarea", "unseen"), { value: text, readOnly: true });
  field.style.cssText = "position: fixed; top: 0";
  document.body.append(field);
  field.focus();
  field.setSelectionRange(0, text.length);
  const copied = document.execCommand("copy");
  field.remove();
  restoreFocus();
  return copied;
}
