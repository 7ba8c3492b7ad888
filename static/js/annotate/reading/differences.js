import { build } from "../dom.js";

// Aligning takes two bytes a cell. This allows two outputs of about 6,000 words each.
const MOST_CELLS = 36e6;

/** List the words and punctuation in an element. A formula counts as one word. */
function listWords(element, segmenter) {
  return [...element.childNodes].flatMap((node) => {
    if (node.localName === "math") return [{ node, key: node.outerHTML }];
    if (node.nodeType !== Node.TEXT_NODE) return listWords(node, segmenter);
    return Array.from(segmenter.segment(node.data), ({ segment, index }) => ({
      node,
      key: segment,
      start: index,
      end: index + segment.length,
    })).filter(({ key }) => key.trim());
  });
}

/** Find the words in a longest sequence that both lists share. */
function findShared(a, b) {
  if (a.length * b.length > MOST_CELLS) {
    const [inA, inB] = [a, b].map((words) => new Set(words.map(({ key }) => key)));
    return new Set([...a, ...b].filter(({ key }) => inA.has(key) && inB.has(key)));
  }
  const lengths = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    const [row, below] = [lengths[i], lengths[i + 1]];
    for (let j = b.length - 1; j >= 0; j--) {
      row[j] = a[i].key === b[j].key ? below[j + 1] + 1 : Math.max(below[j], row[j + 1]);
    }
  }
  const shared = new Set();
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i].key === b[j].key) shared.add(a[i++]).add(b[j++]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return shared;
}

function markWords(words, shared) {
  const runs = [];
  words.forEach((word, index) => {
    if (shared.has(word)) return;
    const continues = runs.at(-1)?.node === word.node && !shared.has(words[index - 1]);
    if (continues) runs.at(-1).end = word.end;
    else runs.push({ ...word });
  });
  // Last first, because wrapping splits a text node and would move the offsets after it.
  for (const { node, start, end } of runs.reverse()) {
    const isFormula = start === undefined;
    const piece = isFormula ? node : node.splitText(start);
    if (!isFormula) piece.splitText(end - start);
    const mark = build("mark");
    piece.replaceWith(mark);
    mark.append(piece);
  }
}

/** Mark, in each of two elements, the words that the other lacks at that place. */
export function markDifferences(elements) {
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  const spell = (words) => words.map(({ key }) => key).join(" ");
  // Alignments can tie. Sorting keeps the choice from depending on which output is on the left.
  const lists = elements
    .map((element) => listWords(element, segmenter))
    .sort((a, b) => (spell(a) < spell(b) ? -1 : 1));
  const shared = findShared(...lists);
  for (const words of lists) markWords(words, shared);
}
