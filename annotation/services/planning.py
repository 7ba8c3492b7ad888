"""Turning outputs into tasks. The caller holds the study's lock."""

import random
from collections import defaultdict

from django.db.models import Min

from annotation.models import Output, Study, Task
from annotation.questions.plans import Group, Planner
from annotation.services.job_progress import track_batches

_random = random.SystemRandom()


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
    definition = study.definition
    planner = Planner(definition.plan, definition.outputs_needed, _random)

    tasks: list[Task] = []
    for item_id, missing in planner.plan(ordered, planned).items():
        _random.shuffle(missing)
        for group in missing:
            task = Task(
                study=study,
                item_id=item_id,
                systems=_random.sample(sorted(group), len(group)),
                position=study.task_count + len(tasks),
                needed=study.definition.annotators_per_task,
            )
            tasks.append(task)
    for batch in track_batches(tasks, start=0.75, end=0.99):
        Task.objects.bulk_create(batch)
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
