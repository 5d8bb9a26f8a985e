import { make, rememberFocus } from "./dom.js";

/**
 * Asks in a dialog, which stands outside the part of the page that updates.
 * @param {string} question
 * @returns {Promise<boolean>}
 */
export async function confirmed(question) {
  const restoreFocus = rememberFocus();
  const dialog = make("dialog");
  const text = Object.assign(make("p", "", question), { id: "question" });
  const back = Object.assign(make("button", "", "Back"), { autofocus: true, onclick: () => dialog.close() });
  const confirm = Object.assign(make("button", "primary", "Confirm"), { onclick: () => dialog.close("confirmed") });
  const buttons = make("div", "actions");
  buttons.append(back, confirm);
  dialog.setAttribute("aria-labelledby", text.id);
  dialog.append(text, buttons);
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  dialog.remove();
  restoreFocus();
  return dialog.returnValue === "confirmed";
}
