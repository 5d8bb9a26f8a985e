// Runs before the first paint, so that neither the wrong theme nor a needless sign-in page flashes.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
if (localStorage.getItem("key") || location.hash.startsWith("#code=")) {
  document.documentElement.classList.add("opening");
  document.title = "actiond";
}
