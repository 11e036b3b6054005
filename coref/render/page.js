// Hovering over a mention highlights every mention of its entity within the nearest [data-scope].
document.addEventListener("pointerover", (event) => {
  for (const element of document.querySelectorAll(".highlighted")) element.classList.remove("highlighted");
  const mention = event.target.closest("[data-entity]");
  if (!mention) return;
  const scope = mention.closest("[data-scope]") ?? document;
  for (const element of scope.querySelectorAll(`[data-entity="${mention.dataset.entity}"]`)) {
    element.classList.add("highlighted");
  }
});
