"""Turning outputs into tasks. The caller holds the study's lock."""

from collections import defaultdict

from django.db.models import Min

from annotation.models import Output, Study
from annotation.questions.plans import Group, Planner
from annotation.services import designs
from annotation.services.tasks import append_tasks, chance


def plan_tasks(study: Study) -> int:
    """Add the tasks that are missing, after those that exist, and return how many."""
    systems: dict[int, list[str]] = defaultdict(list)
    outputs = Output.objects.filter(item__study=study).order_by("system_id")
    for item_id, system in outputs.values_list("item_id", "system__name"):
        systems[item_id].append(system)
    planned: dict[int, set[Group]] = defaultdict(set)
    for item_id, names in study.tasks.values_list("item_id", "systems"):
        planned[item_id].add(Group(names))
    # In the order of filling, so that a sample is balanced at whatever point the study stops.
    ordered = {item_id: systems[item_id] for item_id in _order_items(study, list(systems))}
    if systems:
        designs.check_design(study)
    if (groups := designs.plan_design(study, ordered, planned)) is None:
        definition = study.definition
        missing = Planner(definition.plan, definition.outputs_needed, chance).plan(ordered, planned)
        for own in missing.values():
            chance.shuffle(own)
        groups = [(item_id, group) for item_id, own in missing.items() for group in own]
    return append_tasks(study, groups)


def replan_tasks(study: Study) -> None:
    """Plan from the start. Only for a study that has no answers."""
    study.tasks.all().delete()
    study.annotators.update(cursor=0, lease_id=None, reading=None)
    study.task_count, study.design_state = 0, {}
    study.save(update_fields=["design_state"])
    plan_tasks(study)


def _order_items(study: Study, item_ids: list[int]) -> list[int]:
    """Items are shuffled once: those that have a place keep it, and new ones follow."""
    places = dict(
        study.tasks.values("item_id").annotate(at=Min("position")).values_list("item_id", "at")
    )
    chance.shuffle(item_ids)
    return sorted(item_ids, key=lambda item_id: places.get(item_id, study.task_count))
