"""Adding tasks to the end of a study's queue. The caller holds the study's lock."""

import random
from collections.abc import Iterable

from annotation.models import Study, Task
from annotation.questions.plans import Group
from annotation.services.bulk_writes import insert_rows

# From the system, so that no annotator can predict an order or a check from earlier ones.
chance = random.SystemRandom()


def append_tasks(study: Study, groups: Iterable[tuple[int, Group]]) -> int:
    """Add a task for each item id and group of systems, in this order, and return how many."""
    tasks = list(groups)
    rows = (
        (item_id, _shuffle(group), position)
        for position, (item_id, group) in enumerate(tasks, study.task_count)
    )
    shared = {"study_id": study.id, "needed": study.definition.annotators_per_task}
    insert_rows(Task, ["item_id", "systems", "position"], rows, **shared)
    study.task_count += len(tasks)
    study.save(update_fields=["task_count"])
    return len(tasks)


def _shuffle(group: Group) -> list[str]:
    systems = sorted(group)
    chance.shuffle(systems)
    return systems
