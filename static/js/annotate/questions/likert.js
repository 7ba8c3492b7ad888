import { build } from "../dom.js";
import { buildChoice } from "./choice.js";
import { buildSlider } from "./slider.js";

const KEYS_BY_POSITION = "1234567890x";
const MOST_POINTS_IN_A_PHONE_ROW = 7;

/** Give a point its own number as its key where that is possible, and one hint for them all. */
function chooseKeys([low, high]) {
  if (low < 0 || high > 10) return { keys: KEYS_BY_POSITION, hint: null };
  const ten = low === 0 ? "x" : "0";
  const hint = high === 10 ? `${low}–9, ${ten.toUpperCase()} for 10` : `${low}–${high}`;
  return { keys: `0123456789${ten}`.slice(low), hint };
}

function listPoints({ scale: [low, high], labels }, keys) {
  return Array.from({ length: high - low + 1 }, (_, index) => {
    const value = low + index;
    return { value, key: keys[index], label: labels?.[value] };
  });
}

function buildOption({ value, key, label }, isWorded) {
  const content = [build("span", {}, String(value).replace("-", "−"))];
  if (isWorded) content.push(build("span", { class: "wording", dir: "auto" }, label));
  return { value, key, content, name: label ? `${value}: ${label}` : String(value) };
}

function buildCaption(points) {
  const labelled = points.filter((point) => point.label);
  if (labelled.length === 0) return null;
  const ends = [points[0], points.at(-1)];
  // Position alone says which point a label belongs to only at the two ends of a single row.
  const isObvious =
    points.length <= MOST_POINTS_IN_A_PHONE_ROW && labelled.every((point) => ends.includes(point));
  const captions = isObvious
    ? ends.map(({ label }) => label)
    : labelled.map(({ value, label }) => `${value}: ${label}`);
  return build(
    "p",
    { class: "caption", "aria-hidden": "true" },
    captions.map((caption) => build("span", { dir: "auto" }, caption)),
  );
}

export function buildFields(question, outputs) {
  if (question.scale[1] - question.scale[0] >= KEYS_BY_POSITION.length) {
    return outputs.map(({ label }) => buildSlider(question, label));
  }
  const { keys, hint } = chooseKeys(question.scale);
  const points = listPoints(question, keys);
  const isLong = points.length > MOST_POINTS_IN_A_PHONE_ROW;
  const isWorded = !isLong && points.every((point) => point.label);
  return outputs.map(({ label }) =>
    buildChoice({
      path: [question.id, label],
      output: label,
      text: question.text,
      options: points.map((point) => buildOption(point, isWorded)),
      layout: ["scale", isWorded && "worded", isLong && "long"].filter(Boolean).join(" "),
      hint,
      caption: isWorded ? null : buildCaption(points),
    }),
  );
}
