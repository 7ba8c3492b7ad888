const TEXT_ENTRY =
  'textarea, select, [contenteditable], input:not([type="radio"], [type="checkbox"])';
const HAS_OWN_ENTER = "button, a[href], summary";

function readKey(event) {
  // On AZERTY and some other layouts the number row gives punctuation unless Shift is held.
  const digit = !event.shiftKey && /^Digit(\d)$/.exec(event.code);
  return digit ? digit[1] : event.key.toLowerCase();
}

/** Route key presses to `actions`. Its `answer(key)` returns whether the key meant anything. */
export function listenForKeys(actions, areShortcutsOn) {
  document.addEventListener("keydown", (event) => {
    if (event.isComposing || event.altKey || !event.key) return;
    const key = readKey(event);
    const isTyping = event.target.matches(TEXT_ENTRY);
    const run = (action) => {
      event.preventDefault();
      action();
    };

    if (event.repeat) {
      // A held Enter would otherwise keep pressing whichever button has the focus.
      if (key === "enter" && !isTyping) event.preventDefault();
      return;
    }
    const dialog = document.querySelector("dialog[open]");
    if (event.ctrlKey || event.metaKey) {
      if (key !== "enter") return;
      if (event.target.form) run(() => event.target.form.requestSubmit());
      else if (!dialog) run(actions.proceed);
      return;
    }
    if (isTyping || !areShortcutsOn()) return;

    if (key === "i" || key === "?") run(actions.toggleInstructions);
    else if (dialog || event.target.form) return;
    else if (key === "backspace") run(actions.goBack);
    else if (key === "enter") {
      if (!event.target.matches(HAS_OWN_ENTER)) run(actions.proceed);
    } else if (actions.answer(key)) event.preventDefault();
  });
}
