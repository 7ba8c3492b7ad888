// A [data-drop] zone sends its form as soon as files are chosen, or dropped anywhere on the page.

export function enableDropping() {
  const zone = document.querySelector("[data-drop]");
  if (!zone) return;
  const input = zone.querySelector("input");
  const status = zone.querySelector("[role=status]");
  const resting = status.textContent;

  function send() {
    const { files } = input;
    if (!files.length) return;
    status.textContent = `Reading ${files.length > 1 ? `${files.length} files` : files[0].name}…`;
    input.form.requestSubmit();
  }

  input.addEventListener("change", send);
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    input.files = event.dataTransfer.files;
    send();
  });
  // After Back, choosing the same file again must count as a change.
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    input.form.reset();
    status.textContent = resting;
  });
}
