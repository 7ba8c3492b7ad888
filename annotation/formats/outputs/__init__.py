"""Reads systems' outputs from long, wide and nested files."""

from collections.abc import Mapping, Sequence

from annotation.formats.columns import list_expected
from annotation.formats.outputs.layout import ALIASES, detect_layout
from annotation.formats.outputs.merging import Merger, OutputSet
from annotation.formats.outputs.rows import read_rows
from annotation.formats.problems import Problems, quote, quote_all
from annotation.formats.source import SourceFile
from annotation.formats.tables import fold_name, read_table

__all__ = ["OutputSet", "read_outputs"]


def read_outputs(
    files: Sequence[SourceFile], *, columns: Mapping[str, str] | None = None
) -> OutputSet:
    """Merge the files by item, or raise one InputError that lists what is wrong with them.

    `columns` maps our names to the files' own, as in `{"source": "article"}`.
    """
    problems = Problems()
    if not files:
        problems.stop("No outputs file was given.")
    mapping = {fold_name(ours): theirs for ours, theirs in (columns or {}).items()}
    tables = [read_table(file, list_expected(ALIASES, mapping), problems) for file in files]
    found = dict.fromkeys(column for table in tables for column in table.columns)
    for ours, theirs in mapping.items():
        if fold_name(theirs) not in map(fold_name, found):
            problems.stop(
                f"{', '.join(file.name for file in files)}: there is no column {quote(theirs)} "
                f"to use as the {ours}. The columns found are {quote_all(found)}."
            )
    layouts = [detect_layout(table, mapping, problems, alone=len(files) == 1) for table in tables]
    if all(layout.source is None for layout in layouts):
        problems.stop(
            f"{files[0].name}: no column holds the source, the input that the systems were given. "
            f"Name it 'source', or map it, as in source=COLUMN. "
            f"The columns found are {quote_all(found)}."
        )
    merger = Merger(problems)
    for table, layout in zip(tables, layouts, strict=True):
        read_rows(table, layout, merger, problems)
    return merger.finish()
