// A button that acts takes no click until it has stood still for a moment, since that click was meant for another.
const settleMs = 600;
const slackPx = 4;
const acting = "form[method=post], dialog";

/** @type {Map<HTMLElement, {x: number, y: number, label: string | null}>} */
let seen = new Map();
/** @type {WeakMap<HTMLElement, number>} */
const timers = new WeakMap();

/** @param {HTMLElement} button */
function unsettle(button) {
  button.dataset.settling = "";
  clearTimeout(timers.get(button));
  timers.set(button, setTimeout(() => delete button.dataset.settling, settleMs));
}

/** Finds the buttons that can be pressed. An open dialog covers all but its own. */
function survey() {
  const buttons = [...(document.querySelector("dialog[open]") ?? document).querySelectorAll("button")];
  return new Map(buttons.filter((button) => button.closest(acting) && button.offsetParent).map((button) => {
    const { x, y } = button.getBoundingClientRect();
    return [button, { x, y, label: button.textContent }];
  }));
}

function noteChanges() {
  const before = seen;
  seen = survey();
  for (const [button, now] of seen) {
    const old = before.get(button);
    if (!old || old.label !== now.label || Math.hypot(old.x - now.x, old.y - now.y) > slackPx) unsettle(button);
  }
}

/** @param {MouseEvent} event */
function guardClick(event) {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (!button?.closest(acting)) return;
  // Enter in a field clicks its form's button, wherever that stands.
  if (event.detail === 0 && document.activeElement instanceof HTMLInputElement) return;
  if ("settling" in button.dataset || event.detail > 1) {
    event.preventDefault();
    event.stopPropagation();
  }
  unsettle(button); // so that a burst of presses counts once at most
}

/** @param {KeyboardEvent} event */
function guardKey(event) {
  const held = event.repeat && event.key === "Enter";
  if (held && event.target instanceof Element && event.target.closest(acting)) event.preventDefault();
}

export function guardButtons() {
  new MutationObserver(noteChanges).observe(document.documentElement, {
    subtree: true, childList: true, characterData: true, attributeFilter: ["class", "hidden", "open"],
  });
  addEventListener("scroll", () => (seen = survey())); // the user sees that move coming
  addEventListener("resize", noteChanges);
  addEventListener("pageshow", () => seen.forEach((_, button) => unsettle(button)));
  addEventListener("click", guardClick, { capture: true });
  addEventListener("keydown", guardKey, { capture: true });
  noteChanges();
}
