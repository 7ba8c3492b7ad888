import { buildChoice } from "./choice.js";

export function buildFields(question, outputs) {
  const choices = outputs.map(({ label }) => [label, `Output ${label}`]);
  if (question.ties) choices.push(["tie", "Tie"]);
  if (question.both_bad) choices.push(["both_bad", "Both are bad"]);
  const options = choices.map(([value, content], index) => ({
    value,
    content,
    key: String(index + 1),
  }));
  return [buildChoice({ path: [question.id], text: question.text, options, layout: "verdicts" })];
}
