import { build } from "./dom.js";

// Past either size a source moves beside the outputs, where the window is wide enough.
const LONG_SOURCE_CHARACTERS = 500;
const LONG_SOURCE_LINES = 6;

function isLong(source) {
  return source.length > LONG_SOURCE_CHARACTERS || source.split("\n").length > LONG_SOURCE_LINES;
}

function buildText(html, attributes = {}) {
  const element = build("div", { class: "text", ...attributes });
  element.innerHTML = html; // The server has escaped it.
  return element;
}

function buildSource({ source, html }) {
  // Only a long source scrolls, and the keyboard must be able to reach what scrolls.
  const scroller = isLong(source)
    ? { tabindex: 0, role: "group", "aria-label": "Source text" }
    : {};
  return build(
    "section",
    { class: "source", "aria-label": "Source" },
    build("h2", {}, "Source"),
    buildText(html, scroller),
  );
}

function buildOutput({ label, text, html }, fields, isAlone) {
  const title = isAlone ? "Output" : `Output ${label}`;
  const absence =
    text === "" ? "This output is empty." : "This output is empty apart from white space.";
  const body = text.trim() ? buildText(html) : build("p", { class: "empty" }, absence);
  return build(
    "section",
    { class: "output card", "aria-label": title, "data-output": label },
    build("div", { class: "reading" }, build("h2", {}, title), body),
    fields.length > 0 && build("div", { class: "ratings" }, fields),
  );
}

/** Lay out a task: the source, each output over its own fields, then the fields about them all. */
export function buildTask({ item, outputs }, fields) {
  const listUnder = (label) =>
    fields.filter((field) => field.output === label).map((field) => field.element);
  const source = item.source ?? "";
  const isAlone = outputs.length === 1;
  const overall = listUnder(null);
  const element = build(
    "div",
    { class: "task" },
    source.trim() !== "" && buildSource(item),
    build(
      "div",
      { class: "judging" },
      build(
        "div",
        { class: "outputs" },
        outputs.map((output) => buildOutput(output, listUnder(output.label), isAlone)),
      ),
      overall.length > 0 && build("div", { class: "overall card" }, overall),
    ),
  );
  element.classList.toggle("long-source", source.trim() !== "" && isLong(source));
  element.classList.toggle("single", isAlone);
  return element;
}
