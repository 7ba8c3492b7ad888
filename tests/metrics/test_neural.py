import sys

import pytest

from annotation.errors import PanelistError
from annotation.metrics import choose_metric
from annotation.metrics.encoding import batch_by_length
from annotation.metrics.neural import load_model


def test_batches_hold_every_text_once_within_the_budget():
    lengths = [10, 300, 11, 10, 95, 100, 98, 12]
    assert list(batch_by_length(lengths, tokens=200)) == [[1], [5, 6], [4], [7, 2, 0, 3]]


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(PanelistError, match=r"panelist\[neural\]"):
        load_model("AutoModel", "never-loaded")


@pytest.mark.parametrize("name", ["cosine", "bertscore:layer=1", "moverscore", "quality-estimator"])
@pytest.mark.parametrize("folder", ["absent", ""])
def test_a_missing_model_says_what_to_do(neural, tmp_path, name, folder):
    with pytest.raises(PanelistError, match=r"could not be loaded.*model=FOLDER"):
        choose_metric(f"{name}:model={tmp_path / folder}").describe()


def test_a_model_without_the_weights_for_the_task_is_refused(neural):
    with pytest.raises(PanelistError, match="has no weights for"):
        load_model("AutoModelForMaskedLM", "sentence-transformers/all-MiniLM-L6-v2")
