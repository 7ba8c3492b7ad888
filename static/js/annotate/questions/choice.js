import { build, buildHint } from "../dom.js";

/**
 * Build a field in which one of `options` is chosen, from native radio buttons.
 * An option is {value, key, content}, with `name` if a screen reader should say something else.
 */
export function buildChoice({ path, output = null, text, options, layout, hint, caption }) {
  const inputs = options.map(({ value, name }) =>
    build("input", { type: "radio", name: path.join(":"), value, "aria-label": name }),
  );
  const labels = options.map(({ key, content }, index) =>
    build(
      "label",
      { class: "option" },
      inputs[index],
      content,
      !hint && buildHint(key.toUpperCase()),
    ),
  );
  const note = build("span", { class: "note" });
  const element = build(
    "div",
    {
      class: "field",
      role: "radiogroup",
      tabindex: -1,
      "aria-label": output ? `Output ${output}: ${text}` : text,
      "aria-required": "true",
    },
    build(
      "p",
      { class: "question" },
      build("span", { dir: "auto" }, text),
      note,
      hint && buildHint(hint),
    ),
    build("div", { class: `options ${layout}` }, labels),
    caption,
  );

  return {
    path,
    output,
    element,
    read: () => options[inputs.findIndex((input) => input.checked)]?.value,
    write(value) {
      inputs.forEach((input, index) => (input.checked = options[index].value === value));
    },
    press(key) {
      const input = inputs[options.findIndex((option) => option.key === key)];
      input?.click();
      return input !== undefined;
    },
    annotate: (words) => (note.textContent = words),
  };
}
