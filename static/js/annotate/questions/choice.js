import { build, buildHint } from "../dom.js";
import { buildFrame } from "./frame.js";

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
  const { element, annotate } = buildFrame(
    { text, output, hint, role: "radiogroup" },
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
    annotate,
  };
}
