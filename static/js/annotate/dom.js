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
