"""Keeps text from running as a formula when a spreadsheet opens our CSV."""

_TRIGGERS = frozenset("=+-@＝＋－＠\t\r\n")


def escape_cell(text: str) -> str:
    """Put an apostrophe before text that would start a formula.

    Text that merely looks escaped gets one too. Otherwise `'=1` and `=1` would be written alike.
    """
    return "'" + text if _starts_formula(text) else text


def unescape_cell(text: str) -> str:
    """Undo `escape_cell`. Any other leading apostrophe, as in 'tis, stays."""
    return text[1:] if text[:1] == "'" and _starts_formula(text) else text


def _starts_formula(text: str) -> bool:
    # Some spreadsheets trim spaces before they look for a formula.
    return text.lstrip("' ")[:1] in _TRIGGERS
