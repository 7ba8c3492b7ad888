"""Tables of results, as files for a spreadsheet or a paper."""

import csv
import io
from dataclasses import dataclass

from annotation.formats.spreadsheet import escape_cell

Value = str | float | None

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # After the \\ that ends a row, a bare [ or * would be read as its argument.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"α": r"$\alpha$", "κ": r"$\kappa$", "−": "$-$", "–": "--"}
)


@dataclass(frozen=True)
class FigureTable:
    headings: list[str]
    rows: list[list[Value]]

    def list_lines(self) -> list[list[Value]]:
        return [[*self.headings], *self.rows]


def write_csv(table: FigureTable) -> str:
    """Keep every digit. The byte order mark tells Excel that the file is UTF-8."""
    file = io.StringIO()
    csv.writer(file).writerows(
        [escape_cell(value) if isinstance(value, str) else value for value in row]
        for row in table.list_lines()
    )
    return "\ufeff" + file.getvalue()


def write_latex(table: FigureTable) -> str:
    columns = "".join(
        "l" if any(isinstance(row[index], str) for row in table.rows) else "r"
        for index in range(len(table.headings))
    )
    heading, *rows = (
        " & ".join(map(_write_latex_cell, row)) + r" \\" for row in table.list_lines()
    )
    start = [r"% Needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
    return "\n".join([*start, heading, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def _write_latex_cell(value: Value) -> str:
    if value is None:
        return "--"
    if isinstance(value, str):
        line = "".join(letter if letter.isprintable() else " " for letter in value)
        return line.translate(_LATEX)
    if isinstance(value, int):
        return f"${value}$"
    return "$<0.001$" if 0 < value < 0.0005 else f"${value:z.3f}$"
