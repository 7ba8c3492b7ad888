"""A study's results document, and its figures."""

from typing import Any

from django.http.response import HttpResponseBase
from django.utils.text import slugify
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.annotate_schema import Shape
from annotation.api.base import FILE, StudyView, document, send_file
from annotation.charts.distributions import lay_out_distributions
from annotation.charts.heat_map import lay_out_heat_map
from annotation.charts.measures import choose_measure
from annotation.charts.ranking import lay_out_ranking
from annotation.errors import NotFoundError
from annotation.models import Study
from annotation.selectors.results import check_freshness, load_document
from annotation.services.results import compute_results, ensure_fresh

_FIGURES = ["ranking", "head-to-head", "distributions"]
_FIGURE_FILES = {"svg": "image/svg+xml", "pdf": "application/pdf"}


class FreshnessSerializer(Shape):
    as_of = serializers.DateTimeField(allow_null=True, help_text="All stored by then is included.")
    behind = serializers.BooleanField(help_text="Judgments have arrived since.")
    updating = serializers.BooleanField(help_text="A job is waiting or running.")
    failure = serializers.CharField(allow_blank=True, help_text="Why the last job failed.")


class ResultsSerializer(Shape):
    freshness = FreshnessSerializer()
    results = serializers.DictField(
        allow_null=True, help_text="What `panelist results --json` prints; null until computed."
    )


class FreshSerializer(Shape):
    fresh = serializers.BooleanField(
        default=False, help_text="Wait for results that include every judgment so far."
    )


class FigureSerializer(FreshSerializer):
    question = serializers.CharField(required=False, help_text="By default, the first.")
    measure = serializers.CharField(required=False, help_text="Such as win_rate or strength.")


class ResultsView(StudyView):
    @document("Results", "results_read", {200: ResultsSerializer}, parameters=[FreshSerializer])
    def get(self, request: Request, name: str) -> Response:
        """Get the results. They follow the judgments by seconds, unless you ask for fresh ones."""
        fresh = self.read_query(FreshSerializer)["fresh"]
        # Of the two, freshness is read first when a job may be writing, so it never flatters.
        freshness = None if fresh else ensure_fresh(self.study)
        results = _read_results(self.study, fresh=fresh)
        described = FreshnessSerializer(freshness or check_freshness(self.study)).data
        return Response({"freshness": described, "results": results})


class FigureView(StudyView):
    @document(
        "Results",
        "results_figure",
        FILE,
        parameters=[
            OpenApiParameter("part", location="path", enum=_FIGURES),
            OpenApiParameter("extension", location="path", enum=list(_FIGURE_FILES)),
            FigureSerializer,
        ],
    )
    def get(self, request: Request, name: str, part: str, extension: str) -> HttpResponseBase:
        """Download one question's figure."""
        from annotation.charts.drawing import draw_figure

        if part not in _FIGURES or extension not in _FIGURE_FILES:
            raise NotFoundError(f"The figures are {', '.join(_FIGURES)}, as svg or pdf.")
        query = self.read_query(FigureSerializer)
        found = (_read_results(self.study, fresh=query["fresh"]) or {}).get("questions", {})
        asked = {question.id: question for question in self.study.definition.questions}
        judged = [key for key in [*asked, *found] if found.get(key, {}).get("judgments")]
        key = query.get("question", judged[0] if judged else "")
        layout = key in judged and _lay_out(
            part, found[key], query.get("measure", ""), getattr(asked.get(key), "labels", {})
        )
        if not layout:
            raise NotFoundError("That question has no such figure.")
        drawn = draw_figure(layout, title=getattr(asked.get(key), "text", key), extension=extension)
        file = f"{name}-{slugify(key) or 'question'}-{part}.{extension}"
        return send_file([drawn], name=file, content_type=_FIGURE_FILES[extension])


def _read_results(study: Study, *, fresh: bool) -> dict[str, Any] | None:
    # An exclusion changes the results without adding a judgment, so fresh ones are always computed.
    return compute_results(study) if fresh else load_document(study)


def _lay_out(part: str, results: dict[str, Any], measure: str, labels: dict[int, str]) -> Any:
    if (chosen := choose_measure(results, measure)) is None:
        return None
    if part == "ranking":
        return lay_out_ranking(results, chosen)
    if part == "head-to-head":
        return lay_out_heat_map(results)
    return lay_out_distributions(results, labels)
