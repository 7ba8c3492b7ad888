import pytest

from annotation.errors import PanelistError
from annotation.metrics import choose_metric
from annotation.metrics.neural import load_model
from tests.support.similarity import FOX, HAPPY_FOX, score_oracle_cases, score_texts

pytestmark = pytest.mark.usefixtures("neural")
MODEL = "distilbert-base-uncased"
SMALL = f"bertscore:model={MODEL}"


@pytest.mark.parametrize("model", ["roberta-base", MODEL])
def test_values_match_the_authors_package(shared_data, model):
    found, oracle, _ = score_oracle_cases(
        shared_data, f"bertscore:model={model}", f"bertscore/{model}"
    )
    expected = {
        (case, "" if part == "f1" else part): value
        for case, values in oracle["values"].items()
        for part, value in values.items()
    }
    assert found == pytest.approx(expected, abs=1e-5)


def test_the_fox_scores_as_published_and_empty_outputs_score_zero():
    scores = score_texts(SMALL, [HAPPY_FOX, "", " \n", "\u200b"])
    assert [score.value for score in scores] == pytest.approx([0.95535, 0, 0, 0], abs=1e-5)


def test_each_figure_takes_its_best_reference():
    references = ["the brown fox", f"{HAPPY_FOX} and ran away into the woods"]
    for part in ("", "precision", "recall"):
        alone = [score_texts(SMALL, [HAPPY_FOX], [text], part)[0].value for text in references]
        [together] = score_texts(SMALL, [HAPPY_FOX], [*references, " "], part)
        assert together.value == pytest.approx(max(alone), abs=1e-5)


def test_a_shared_reference_is_encoded_once():
    rows = []
    embeddings = load_model("AutoModel", MODEL, 5).model.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, given: rows.append(len(given[0]))):
        score_texts(SMALL, [HAPPY_FOX, "a fox", "a dog slept", "a fox"])
    assert sum(rows) == 4


def test_a_text_is_flagged_from_the_first_token_that_is_cut():
    fits, cut = score_texts(SMALL, ["dog " * 510, "dog " * 510 + "fox"])
    assert (fits.truncated, cut.truncated) == (False, True)
    assert cut.value == pytest.approx(fits.value, abs=1e-6)


def test_a_long_reference_is_cut_to_robertas_positions():
    [score] = score_texts("bertscore:model=roberta-base:layer=1", [FOX], ["dog " * 600])
    assert score.truncated
    assert 0 < score.value < 1


def test_a_model_loads_from_a_folder_and_is_known_by_its_contents(tmp_path):
    loaded = load_model("AutoModel", MODEL, 5)
    loaded.model.save_pretrained(tmp_path)
    loaded.tokenizer.save_pretrained(tmp_path)
    specification = f"bertscore:model={tmp_path}:layer=5"
    assert score_texts(specification, [HAPPY_FOX])[0].value == pytest.approx(0.95535, abs=1e-5)
    assert choose_metric(specification).metric.describe()["revision"].startswith("sha256:")


def test_settings_name_the_model_its_commit_and_the_layer():
    settings = choose_metric(SMALL).metric.describe()
    assert (settings["model"], settings["layer"], settings["max_tokens"]) == (MODEL, 5, 512)
    assert len(bytes.fromhex(settings["revision"])) == 20


@pytest.mark.parametrize(
    ("options", "message"),
    [("model=ours", "model=ours:layer=9"), (f"model={MODEL}:layer=7", "has 6 layers")],
)
def test_an_unknown_or_absent_layer_is_explained(options, message):
    with pytest.raises(PanelistError, match=message):
        choose_metric(f"bertscore:{options}").describe()
