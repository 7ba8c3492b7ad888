"""Works out which of a judgments file's columns holds what."""

from collections.abc import Mapping
from dataclasses import dataclass

from annotation.formats.columns import Aliases, describe_columns, match_columns
from annotation.formats.judgments_csv import COLUMNS
from annotation.formats.problems import Problems, quote
from annotation.formats.tables import INDEX_COLUMN, Table, fold_name

_ITEM_IDS = (
    *("item_id", "example_id", "sample_id", "prompt_id", "question_id", "doc_id", "segment_id"),
    *("seg_id", "article_id"),
)
# These may number the rows or hold a text, so they count only where no clearer id is present.
_VAGUE_IDS = ("id", "uid", "prompt", "source", "input", "article", "document")

ALIASES: Aliases = dict.fromkeys(COLUMNS, ()) | {
    "item": (*_ITEM_IDS, *_VAGUE_IDS),
    "annotator": (
        *("worker", "judge", "rater", "participant", "evaluator", "annotator_id", "worker_id"),
        *("judge_id", "rater_id", "participant_id"),
    ),
    "question": ("criterion", "aspect", "dimension", "trait"),
    "system_a": ("model_a", "left", "a", "system_1", "model_1", "left_model", "model_left"),
    "system_b": ("model_b", "right", "b", "system_2", "model_2", "right_model", "model_right"),
    "winner": ("choice", "preference", "preferred", "vote"),
    "system": ("model", "system_name", "system_id", "model_name", "model_id"),
    "rating": ("score", "grade"),
    "systems": ("models",),
    "seconds": ("work_time_in_seconds",),
    "submitted_at": ("timestamp", "tstamp"),
    "comment": ("comments",),
}
# An export is known by these. The list is fixed, so that files stay known as columns are added.
_SIGNATURE = ("kind", "scale_min", "submitted_at", "excluded", "margin", "better", "lengths")
_NEEDS = (
    ("system_a", "system_b", "winner"),
    ("system", "rating"),
    ("systems", "best", "worst"),
    ("systems", "comment"),
    ("system", "comment"),
)


@dataclass(frozen=True, slots=True)
class Layout:
    roles: dict[str, int]
    others: list[int]  # Columns with no role, which may describe the items.
    exported: bool  # Written by us, so that formulas are escaped and every cell is meant as it is.


def detect_layout(table: Table, mapping: Mapping[str, str], problems: Problems) -> Layout:
    folded = set(map(fold_name, table.columns))
    for ours, theirs in mapping.items():
        if theirs and fold_name(theirs) not in folded:
            problems.stop(
                f"{table.name}: there is no column {quote(theirs)} to use as the {ours}. "
                f"{describe_columns(table)}"
            )
    aliases = dict(ALIASES)
    if folded.intersection(map(fold_name, _ITEM_IDS)):
        aliases["item"] = _ITEM_IDS
    roles = match_columns(table, aliases, mapping, problems)
    _require_columns(table, roles, problems)
    exported = set(table.columns).issuperset(_SIGNATURE)
    if not exported:
        # In other people's files these two common words mean something else.
        roles = {role: at for role, at in roles.items() if role not in ("position", "design")}
    taken = set(roles.values())
    others = [i for i, name in enumerate(table.columns) if i not in taken and name != INDEX_COLUMN]
    return Layout(roles, others, exported)


def name_roles(mapping: Mapping[str, str] | None) -> dict[str, str]:
    """Spell a mapping's keys as our columns are spelled, whatever their case."""
    ours = {fold_name(role): role for role in ALIASES}
    return {ours.get(fold_name(key), key): theirs for key, theirs in (mapping or {}).items()}


def _require_columns(table: Table, roles: Mapping[str, int], problems: Problems) -> None:
    # Comments beside a system are more likely ratings whose column went unrecognised.
    needs = _NEEDS if "kind" in roles else _NEEDS[:3]
    missing = [] if "item" in roles else ["item"]
    if not any(set(need) <= roles.keys() for need in needs):
        nearest = max(needs, key=lambda need: len(roles.keys() & need))
        if not roles.keys() & nearest:
            problems.stop(
                f"{table.name}: these are not judgments, which need the columns system_a, system_b "
                "and winner; or system and rating; or systems, best and worst. Rename columns, or "
                f"map them, as in winner=COLUMN. {describe_columns(table)}"
            )
        missing += [role for role in nearest if role not in roles]
    if missing:
        problems.stop(
            f"{table.name}: there is no column for {' or '.join(map(quote, missing))}. Rename a "
            f"column, or map it, as in {missing[0]}=COLUMN. {describe_columns(table)}"
        )
