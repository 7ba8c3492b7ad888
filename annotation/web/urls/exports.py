"""Routes of downloads."""

from django.urls import URLPattern, path

from annotation.web import downloads

urlpatterns: list[URLPattern] = []
study_urlpatterns: list[URLPattern] = [
    path("judgments.csv", downloads.download_judgments, name="judgments-csv"),
]
