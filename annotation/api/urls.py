"""Routes under /api/v1/."""

from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from annotation.api import annotate

urlpatterns = [
    path("annotate/next/", annotate.NextView.as_view(), name="api-next"),
    path("annotate/answer/", annotate.AnswerView.as_view(), name="api-answer"),
    path(
        "annotate/assignments/<uuid:assignment>/",
        annotate.AssignmentView.as_view(),
        name="api-assignment",
    ),
    path("schema/", SpectacularAPIView.as_view(), name="api-schema"),
]
