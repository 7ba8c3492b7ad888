"""Turns people's text into HTML in which nothing runs and nothing loads."""

import html
from functools import cache

import nh3
from markdown_it import MarkdownIt


def render_text(text: str, text_format: str) -> str:
    return render_plain(text)


def render_plain(text: str) -> str:
    return f'<div class="plain" dir="auto">{html.escape(text)}</div>'


def render_instructions(text: str) -> str:
    """Render the researcher's own Markdown, whose links are kept."""
    return nh3.clean(
        _make_parser().render(text), set_tag_attribute_values={"a": {"target": "_blank"}}
    )


@cache
def _make_parser() -> MarkdownIt:
    return MarkdownIt("js-default", {"breaks": True}).disable("image")
