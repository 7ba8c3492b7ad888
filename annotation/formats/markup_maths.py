"""Finds LaTeX in Markdown, between dollars or backslashed brackets, and sets it as MathML."""

import html
import re
from xml.etree.ElementTree import Element

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

_LONGEST_FORMULA = 2000
_MOST_LINES = 40
_CLOSERS = {"$$": "$$", r"\[": r"\]", r"\(": r"\)", "$": "$"}
# Macros can expand without limit, and a repeat count can ask for any number of columns.
_UNBOUNDED = re.compile(r"\\([egx]?def|let|(re)?new(command|environment)|Declare\w+)\b|\*\s*\{\d")
_PRICE_THEN_WORD = re.compile(r"[\d.,]+\S*\s+[^\W\d_]{2}|[\d.,]+[^\x00-\x7f]")
_LATEX_SIGN = re.compile(r"[\\^_=]")


def add_maths(parser: MarkdownIt) -> None:
    """Emit "maths" tokens, whose `markup` is the opening delimiter."""
    parser.inline.ruler.before("escape", "maths", _read_inline)
    parser.block.ruler.before("table", "maths", _read_block, {"alt": ["paragraph"]})


def render_maths(latex: str, opener: str) -> str:
    """A formula that cannot be set is shown as it was written."""
    from latex2mathml.converter import convert_to_element

    written = f'<code dir="ltr">{html.escape(opener + latex + _CLOSERS[opener])}</code>'
    if _UNBOUNDED.search(latex):
        return written
    display = "block" if opener in ("$$", r"\[") else "inline"
    try:
        mathml = _serialise(convert_to_element(latex.strip(), display=display))
    except Exception:  # The converter's errors share no base class.
        return written
    return f'<span class="maths-{display}" dir="ltr">{mathml}</span>'


def _serialise(element: Element) -> str:
    """The converter's own serialiser would turn tags inside \\text{} into elements."""

    def escape(text: str | None) -> str:
        return html.escape(html.unescape(text or ""))

    attributes = "".join(f' {name}="{escape(value)}"' for name, value in element.items())
    inside = escape(element.text) + "".join(map(_serialise, element))
    return f"<{element.tag}{attributes}>{inside}</{element.tag}>"


def _read_inline(state: StateInline, silent: bool) -> bool:
    opener = next((each for each in _CLOSERS if state.src.startswith(each, state.pos)), None)
    if opener is None:
        return False
    start = state.pos + len(opener)
    end = state.src.find(_CLOSERS[opener], start, min(state.posMax, start + _LONGEST_FORMULA))
    if end < 0 or not (latex := state.src[start:end]).strip() or "`" in latex:
        return False
    if opener == "$" and not _is_formula(latex, following=state.src[end + 1 : end + 2]):
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content, token.markup = latex, opener
    state.pos = end + len(_CLOSERS[opener])
    return True


def _is_formula(latex: str, *, following: str) -> bool:
    """Tell $x$ from two prices or two shell variables."""
    if "\n" in latex or (following.isascii() and following.isalnum()) or following in ("{", "("):
        return False
    if latex != latex.strip():
        return latex[0] == latex[-1] == " " and _LATEX_SIGN.search(latex) is not None
    return not _PRICE_THEN_WORD.match(latex) or _LATEX_SIGN.search(latex) is not None


def _read_block(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """Claim a displayed formula before a line of it can be taken for a list or a heading."""
    start = state.bMarks[first] + state.tShift[first]
    opener = state.src[start : start + 2]
    if opener not in ("$$", r"\[") or state.is_code_block(first):
        return False
    lines = []
    for line in range(first, min(limit, first + _MOST_LINES)):
        lines.append(state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]])
        latex, closer, rest = "\n".join(lines)[2:].partition(_CLOSERS[opener])
        if state.isEmpty(line) or rest.strip() or len(latex) > _LONGEST_FORMULA:
            return False
        if closer and latex.strip():
            if not silent:
                token = state.push("maths", "math", 0)
                token.content, token.markup = latex, opener
                state.line = line + 1
            return True
    return False
