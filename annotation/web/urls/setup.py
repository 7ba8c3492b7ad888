"""Routes that create and change a study."""

from django.urls import URLPattern, path

from annotation.web import studies, study_settings

urlpatterns: list[URLPattern] = [
    path("", studies.show_studies, name="studies"),
    path("new/", studies.create_study, name="new-study"),
]
study_urlpatterns: list[URLPattern] = [
    path("", studies.show_overview, name="overview"),
    path("state/", studies.move_study, name="move-study"),
    path("settings/", study_settings.edit_settings, name="settings"),
    path("outputs/", study_settings.add_outputs, name="add-outputs"),
    path("delete/", study_settings.delete_study, name="delete-study"),
]
