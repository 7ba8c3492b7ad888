"""Routes of the pages."""

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from annotation.web import (
    accounts,
    annotate,
    annotators,
    downloads,
    examples,
    health,
    results,
    studies,
    study_settings,
)

_study = [
    path("", studies.show_overview, name="overview"),
    path("state/", studies.move_study, name="move-study"),
    path("preview/", annotate.show_preview, name="preview"),
    path("results/", results.show_results, name="results"),
    path("results/<slug:part>.<slug:extension>", results.download_result, name="download-result"),
    path("examples/", examples.show_examples, name="examples"),
    path("judgments.csv", downloads.download_judgments, name="judgments-csv"),
    path("annotators/", annotators.show_annotators, name="annotators"),
    path("annotators/<int:annotator_id>/", annotators.change_annotator, name="change-annotator"),
    path("settings/", study_settings.edit_settings, name="settings"),
    path("outputs/", study_settings.add_outputs, name="add-outputs"),
    path("delete/", study_settings.delete_study, name="delete-study"),
]

urlpatterns = [
    path("", studies.show_studies, name="studies"),
    path("new/", studies.create_study, name="new-study"),
    path("studies/<name>/", include(_study)),
    path("a/<path:token>", annotate.show_annotator_page, name="annotate"),
    path("setup/<token>", accounts.set_up, name="set-up"),
    path("sign-in/", LoginView.as_view(template_name="account/sign_in.html"), name="sign-in"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("healthz", health.check_health, name="health"),
]
