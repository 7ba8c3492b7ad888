"""Turns people's text into HTML in which nothing runs and nothing loads."""

import html
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token

from annotation.formats.markup_code import render_code
from annotation.formats.markup_maths import add_maths, render_maths

# Past any of these a text is shown plain, which takes no time and loses nothing.
_LONGEST_MARKDOWN = 60_000
_MOST_CELLS = 50_000
_DEEPEST_NESTING = 30

_TAGS = (
    "blockquote code div em h3 h4 hr li ol p pre s span strong table tbody td th thead tr ul "
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub "
    "msubsup msup mtable mtd mtext mtr munder munderover"
)
_ATTRIBUTES = (
    "class dir start tabindex accent columnalign display displaystyle fence form largeop "
    "linethickness mathvariant movablelimits notation scriptlevel stretchy"
)


def render_text(text: str, text_format: str) -> str:
    """Render a source, output or reference as "plain" or "markdown"."""
    if text_format == "markdown" and len(text) <= _LONGEST_MARKDOWN:
        return _render_markdown(text)
    return render_plain(text)


def render_plain(text: str) -> str:
    return f'<div class="plain" dir="auto">{html.escape(text)}</div>'


def render_instructions(text: str) -> str:
    """Render the researcher's own Markdown, whose links are kept."""
    return nh3.clean(
        _make_instructions_parser().render(text),
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )


@lru_cache(maxsize=512)
def _render_markdown(text: str) -> str:
    # Short rows are padded to the header's width, so a small text can ask for a vast table.
    lines = re.split(r"\r\n?|\n", text)
    if len(lines) * max(line.count("|") for line in lines) > _MOST_CELLS:
        return render_plain(text)
    parser = _make_text_parser()
    tokens = parser.parse(text)
    if any(token.level > _DEEPEST_NESTING for token in tokens) or _drops_cells(tokens, lines):
        return render_plain(text)
    for token in tokens:
        _adapt_block(token)
    cleaned = nh3.clean(
        parser.renderer.render(tokens, parser.options, {}),
        tags=set(_TAGS.split()),
        attributes={"*": set(_ATTRIBUTES.split()), "mspace": {"width"}},
    )
    return f'<div class="markdown">{cleaned}</div>' if cleaned.strip() else render_plain(text)


def _drops_cells(tokens: Sequence[Token], lines: Sequence[str]) -> bool:
    """Markdown silently discards the cells of a row that is longer than its table's header."""
    columns = 0
    for token in tokens:
        if token.type == "table_open":
            columns = 0
        elif token.type == "th_open":
            columns += 1
        elif token.type == "tr_open" and token.map and columns:
            row = lines[token.map[0]].strip("> \t|")
            if len(re.split(r"(?<!\\)\|", row)) > columns:
                return True
    return False


def _adapt_block(token: Token) -> None:
    token.hidden = False  # Paragraphs keep their white space, so list items need them too.
    if token.type.startswith("heading"):
        token.tag = "h3" if token.tag in ("h1", "h2") else "h4"  # below the page's own headings
    if token.nesting == 1 and token.level == 0:
        token.attrSet("dir", "auto")
    if style := token.attrs.pop("style", None):
        token.attrSet("class", str(style).replace("text-align:", "align-"))


def _render_token(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    match token.type:
        case "maths":
            return render_maths(token.content, token.markup)
        case "code_inline":
            return f'<code dir="ltr">{html.escape(token.content)}</code>'
        case "table_open":
            return '<div class="table" dir="auto" tabindex="0"><table>'
        case "table_close":
            return "</table></div>"
        case "hardbreak":
            return "\\\n"
    language, *rest = token.info.split() or [""]
    # Words after an opening fence are more likely code than options, and must not vanish.
    return render_code(f"{token.info}\n{token.content}" if rest else token.content, language)


@cache
def _make_text_parser() -> MarkdownIt:
    # Links and images stay as written, address and all. Without "newline", so does indentation.
    parser = MarkdownIt("js-default").disable(
        ["autolink", "entity", "image", "link", "newline", "reference"]
    )
    add_maths(parser)
    own = ("code_block", "code_inline", "fence", "hardbreak", "maths", "table_close", "table_open")
    for name in own:
        parser.add_render_rule(name, _render_token)
    return parser


@cache
def _make_instructions_parser() -> MarkdownIt:
    return MarkdownIt("js-default", {"breaks": True}).disable("image")
