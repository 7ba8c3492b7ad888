"""Routes of the pages, by area. An area's ``study_urlpatterns`` lie under a study's address."""

from django.urls import include, path

from annotation.web.urls import annotators, exports, recruiting, reference, results, setup, teams

_AREAS = [setup, results, annotators, recruiting, exports, teams, reference]

urlpatterns = [
    *(route for area in _AREAS for route in area.urlpatterns),
    path(
        "studies/<name>/", include([route for area in _AREAS for route in area.study_urlpatterns])
    ),
]
