"""Turning outputs into tasks. The caller holds the study's lock."""

import random
from collections import defaultdict
from itertools import combinations
from math import comb

from django.db.models import Min

from annotation.errors import InputError
from annotation.models import Output, Study, Task

MOST_TASKS = 2_000_000
_random = random.SystemRandom()


def plan_tasks(study: Study) -> int:
    """Add the tasks that are missing, after those that exist, and return how many."""
    systems: dict[int, list[str]] = defaultdict(list)
    outputs = Output.objects.filter(item__study=study).order_by("system_id")
    for item_id, system in outputs.values_list("item_id", "system__name"):
        systems[item_id].append(system)
    shown = study.definition.outputs_shown
    total = sum(comb(len(names), shown) for names in systems.values())
    if total > MOST_TASKS:
        raise InputError(
            f"Comparing every pair makes {total:,} tasks, and a study holds up to {MOST_TASKS:,}."
        )
    planned = {(i, frozenset(names)) for i, names in study.tasks.values_list("item_id", "systems")}

    tasks: list[Task] = []
    for item_id in _order_items(study, list(systems)):
        groups = combinations(systems[item_id], shown)
        missing = [group for group in groups if (item_id, frozenset(group)) not in planned]
        _random.shuffle(missing)
        for group in missing:
            task = Task(
                study=study,
                item_id=item_id,
                systems=_random.sample(group, len(group)),
                position=study.task_count + len(tasks),
                needed=study.definition.annotators_per_task,
            )
            tasks.append(task)
    Task.objects.bulk_create(tasks, 2000)
    study.task_count += len(tasks)
    study.save(update_fields=["task_count"])
    return len(tasks)


def replan_tasks(study: Study) -> None:
    """Plan from the start. Only for a study that has no answers."""
    study.tasks.all().delete()
    study.annotators.update(cursor=0, lease_id=None, reading=None)
    study.task_count = 0
    plan_tasks(study)


def _order_items(study: Study, item_ids: list[int]) -> list[int]:
    """Items are shuffled once: those that have a place keep it, and new ones follow."""
    places = dict(
        study.tasks.values("item_id").annotate(at=Min("position")).values_list("item_id", "at")
    )
    _random.shuffle(item_ids)
    return sorted(item_ids, key=lambda item_id: places.get(item_id, study.task_count))
