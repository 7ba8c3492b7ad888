"""Routes of results and the judgments behind them."""

from django.urls import URLPattern, path

from annotation.web import examples, results

urlpatterns: list[URLPattern] = []
study_urlpatterns: list[URLPattern] = [
    path("results/", results.show_results, name="results"),
    path("results/<slug:part>.<slug:extension>", results.download_result, name="download-result"),
    path("examples/", examples.show_examples, name="examples"),
]
