from collections.abc import Mapping, Sequence

from annotation.models import Study
from annotation.questions.plans import Group


def check(study: Study) -> None:
    pass


def plan(
    study: Study, systems: Mapping[int, Sequence[str]], planned: Mapping[int, set[Group]]
) -> list[tuple[int, Group]] | None:
    return None


def steer(study: Study) -> None:
    pass
