"""A plan whose pilot is one of the caller's studies."""

from collections.abc import Mapping
from typing import Any

from annotation.analysis.pilot import read_pilot
from annotation.analysis.planning import Assumptions, find_kind, plan_study
from annotation.models import Researcher, Study
from annotation.selectors.access import get_study
from annotation.selectors.judgments import iterate_rows


def describe_size(study: Study) -> dict[str, int]:
    """Give the assumptions that a study's own settings decide."""
    return {
        "systems": max(study.systems.count(), 2),
        "annotators_per_task": study.definition.annotators_per_task,
    }


def make_plan(caller: Researcher, query: Mapping[str, Any]) -> dict[str, Any]:
    given, pilot = {key: query.get(key) for key in Assumptions.model_fields}, None
    if name := query.get("pilot"):
        rows = iterate_rows(get_study(caller, name))
        pilot = read_pilot(rows, query.get("question"), find_kind(given))
    return plan_study(given, pilot)
