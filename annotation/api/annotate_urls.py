"""Routes under /api/v1/annotate/."""

from django.urls import path

from annotation.api import annotate

urlpatterns = [
    path("skip/", annotate.SkipView.as_view(), name="api-skip"),
    path("consent/", annotate.ConsentView.as_view(), name="api-consent"),
    path("background/", annotate.BackgroundView.as_view(), name="api-background"),
    path("leave/", annotate.LeaveView.as_view(), name="api-leave"),
]
