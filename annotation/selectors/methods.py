"""What a study knows of itself, for its methods section."""

from collections import Counter

from django.db.models import Count, Max, Min

from annotation.analysis import build_results
from annotation.analysis.methods_section import StudyFacts
from annotation.models import Assignment, Study
from annotation.selectors.judgments import iterate_rows, list_current
from annotation.selectors.progress import measure_progress


def gather_facts(study: Study) -> StudyFacts:
    current = list_current(study)
    exclusions: Counter[str] = Counter()
    reasons = current.values_list("annotator__excluded", "excluded").annotate(count=Count("id"))
    for personal, own, count in reasons:
        if reason := personal or own:
            exclusions[reason] += count
    span = current.aggregate(first=Min("submitted_at"), last=Max("submitted_at"))
    systems = study.systems.annotate(count=Count("outputs")).order_by("id")
    excluded = study.annotators.exclude(excluded="").filter(id__in=current.values("annotator"))
    return StudyFacts(
        definition=study.definition,
        results=build_results(iterate_rows(study)),
        state=study.state,
        items=study.items.count(),
        outputs=dict(systems.values_list("name", "count")),
        tasks=study.task_count,
        filled=measure_progress([study])[study.id].filled,
        imported=current.filter(assignment=None).count(),
        median_seconds=_find_median_seconds(study),
        dates=span["first"] and (f"{span['first']:%Y-%m-%d}", f"{span['last']:%Y-%m-%d}"),
        exclusions=dict(exclusions.most_common()),
        excluded_annotators=excluded.count(),
    )


def _find_median_seconds(study: Study) -> float | None:
    counted = Assignment.objects.filter(
        task__study=study, state=Assignment.State.COUNTED, annotator__excluded=""
    )
    times = counted.exclude(seconds=None).order_by("seconds").values_list("seconds", flat=True)
    if not (count := times.count()):
        return None
    middle = [seconds or 0.0 for seconds in times[(count - 1) // 2 : count // 2 + 1]]
    return sum(middle) / len(middle)
