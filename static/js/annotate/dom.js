/** Build an element. Strings become text nodes; false, null and undefined are left out. */
export function build(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const isPresent = (value) => value !== false && value !== null && value !== undefined;
  for (const [name, value] of Object.entries(attributes)) {
    if (isPresent(value)) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(isPresent));
  return element;
}

/** Build a key hint, which stays out of its control's accessible name. */
export function buildHint(key) {
  return build("kbd", { "aria-hidden": "true" }, key);
}

export function buildButton(kind, onClick, ...children) {
  const button = build("button", { class: `button ${kind}`, type: "button" }, ...children);
  button.addEventListener("click", onClick);
  return button;
}

/** Build a passage of the researcher's Markdown, which the server has sanitised. */
export function buildProse(html) {
  return Object.assign(build("div", { class: "prose", dir: "auto" }), { innerHTML: html });
}
