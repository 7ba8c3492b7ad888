"""Works out an outputs file's shape from its column names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from annotation.formats.columns import Aliases, describe_columns, match_columns
from annotation.formats.problems import Problems, quote, quote_all
from annotation.formats.tables import Table, fold_name

ALIASES: Aliases = {
    "item": (
        *("id", "item_id", "example_id", "sample_id", "prompt_id", "question_id", "doc_id"),
        *("segment_id", "uid"),
    ),
    "source": (
        *("prompt", "input", "instruction", "question", "query", "src", "article", "document"),
        *("source_text", "input_text"),
    ),
    "system": ("model", "system_name", "system_id", "model_name", "model_id", "generator"),
    "output": (
        *("response", "completion", "generation", "prediction", "hypothesis", "answer"),
        *("summary", "translation", "output_text", "generated_text", "model_output"),
    ),
    "outputs": ("responses", "completions", "generations", "predictions"),
    "reference": (),
}
_REFERENCE = re.compile(r"(?:references?|refs?|target|gold|groundtruth|referencetext)\d*")
# In a wide file every other column is a system, except these, which nobody would call one.
_DESCRIPTIVE = re.compile(
    r"category|domain|topic|language|lang|split|dataset|notes?|comments?|metadata.*|meta(?:\..*)?"
)


@dataclass(frozen=True, slots=True)
class Layout:
    """Where a row keeps each thing, as positions among the table's columns."""

    shape: Literal["long", "wide", "nested"]
    item: int | None
    source: int | None
    references: list[int]
    outputs: list[int]  # One per system in a wide file, otherwise just one.
    system: int | None
    metadata: list[int]
    sole_system: str  # Of a long file with no system column.


def detect_layout(table: Table, mapping: Mapping[str, str], problems: Problems) -> Layout:
    roles = match_columns(table, ALIASES, mapping, problems)
    folded = [fold_name(column) for column in table.columns]
    rest = [
        i for i, name in enumerate(folded) if i not in roles.values() and name != "unnamedindex"
    ]
    # Beside a column that is named or mapped as the reference, `gold` may well be a system.
    references = [roles["reference"]] if "reference" in roles else []
    references += [
        i
        for i in rest
        if _REFERENCE.fullmatch(folded[i]) and (not references or folded[i].startswith("ref"))
    ]
    rest = [i for i in rest if i not in references]
    if "item" not in roles and "source" not in roles:
        problems.stop(
            f"{table.name}: no column says which item a row belongs to. Name the columns 'item' "
            f"and 'source', or map them, as in source=COLUMN. {describe_columns(table)}"
        )

    shape: Literal["long", "wide", "nested"]
    sole_system = ""
    if "outputs" in roles and table.unit != "row" and not {"system", "output"} <= roles.keys():
        shape, outputs = "nested", [roles["outputs"]]
    elif "output" in roles or ("outputs" in roles and "system" in roles):
        shape, outputs = "long", [roles.get("output", roles.get("outputs", 0))]
        if "system" not in roles:
            sole_system = PurePath(table.name).stem
            problems.warn(
                f"{table.name}: no column names the system, so it is called {quote(sole_system)} "
                f"after the file. {describe_columns(table)}"
            )
    else:
        shape = "wide"
        ids = {fold_name(name) for name in ALIASES["item"]}
        outputs = [
            i for i in rest if not _DESCRIPTIVE.fullmatch(folded[i]) and folded[i] not in ids
        ]
        if "system" in roles or not outputs:
            problems.stop(
                f"{table.name}: no column holds the outputs. Name it 'output', or map it, as in "
                f"output=COLUMN. {describe_columns(table)}"
            )
    used = {*outputs, *references, roles.get("item"), roles.get("source")}
    if shape == "long":
        used.add(roles.get("system"))
    metadata = [i for i, name in enumerate(folded) if i not in used and name != "unnamedindex"]
    _warn_of_metadata(table, shape, [table.columns[i] for i in metadata], problems)
    return Layout(
        shape,
        roles.get("item"),
        roles.get("source"),
        references,
        outputs,
        roles.get("system") if shape == "long" else None,
        metadata,
        sole_system,
    )


def _warn_of_metadata(table: Table, shape: str, names: list[str], problems: Problems) -> None:
    if shape == "wide" and names:
        problems.warn(f"{table.name}: read as metadata, not as systems: {quote_all(names)}.")
        return
    sources = {fold_name(name) for name in ALIASES["source"]}
    if doubtful := [name for name in names if fold_name(name) in sources]:
        problems.warn(
            f"{table.name}: read as metadata, not as the source: {quote_all(doubtful)}. "
            f"To change that, map a column, as in source={doubtful[0]}."
        )
