// The session's key. Local storage belongs to this one port, which a cookie would not.
import { make } from "./dom.js";

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const sessionKey = () => localStorage.getItem("key") ?? "";

/** @param {string} key empty to forget it */
export function keepKey(key) {
  if (key) localStorage.setItem("key", key);
  else localStorage.removeItem("key");
}

/**
 * Is fetch, signed in and with the time zone in which pages count days.
 * @param {string} url
 * @param {RequestInit} options
 */
export function ask(url, options = {}) {
  return fetch(url, { ...options, headers: { ...options.headers, "Actiond-Key": sessionKey(), "Actiond-Zone": zone } });
}

/**
 * Saves a file. A form lets the browser stream it to disk, and keeps the key out of the address.
 * @param {string} url
 */
export function download(url) {
  const form = Object.assign(make("form"), { method: "post", action: url, hidden: true });
  form.append(Object.assign(make("input"), { type: "hidden", name: "key", value: sessionKey() }));
  document.body.append(form);
  form.submit();
  form.remove();
}
