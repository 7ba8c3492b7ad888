import { build } from "../dom.js";
import { buildFrame } from "./frame.js";

export function buildFields({ id, text, required }) {
  const box = build("textarea", {
    rows: 2,
    dir: "auto",
    maxlength: 10000,
    "aria-label": text,
    placeholder: required ? null : "Optional",
  });
  const frame = buildFrame({ text }, box);
  // A required comment is where the keys lead, so arriving there should be enough to type.
  if (required) frame.element.addEventListener("focus", () => box.focus({ preventScroll: true }));
  return [
    {
      ...frame,
      path: [id],
      output: null,
      isOptional: !required,
      // Half of an emoji, or a pasted NUL, could never be stored.
      read: () => (box.value.trim() ? box.value.toWellFormed().replaceAll("\0", "") : undefined),
      write: (value) => (box.value = value ?? ""),
      press: () => false,
    },
  ];
}
