// A file that never reaches the server only turns its chip red. This says why, in a sentence below the drop zone.

function sentence(chip) {
  const name = chip.querySelector('[data-testid="stFileChipName"]').title;
  const size = chip.getAttribute("aria-label").slice(name.length + 2);
  const cause = chip.querySelector('[role="alert"]').textContent;
  const limit = cause.match(/(\S+) or smaller/)?.[1];
  const spaced = (bytes) => bytes.replace(/(\.0)?(?=[KMG]?B)/, " ");
  if (limit) {
    return `“${name}” takes ${spaced(size)}, and the limit here is ${spaced(limit)}: keep fewer rows or columns.`;
  }
  if (cause.includes("not allowed")) return `“${name}” is not the kind of file that is asked for here.`;
  return `“${name}” did not arrive whole, so nothing has changed. Check the connection, and upload it again.`;
}

// uploads.css starts this animation on a red chip, which spares watching the whole page for one.
document.addEventListener("animationstart", ({ animationName, target }) => {
  if (animationName !== "lab-not-sent") return;
  const zone = target.closest('[data-testid="stFileUploader"]');
  zone.querySelector(".lab-not-sent")?.remove();
  const note = { className: "lab-not-sent", role: "alert", textContent: sentence(target) };
  zone.append(Object.assign(document.createElement("p"), note));
});
