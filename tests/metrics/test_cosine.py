import pytest

from tests.support.similarity import FOX, HAPPY_FOX, score_oracle_cases, score_texts

pytestmark = pytest.mark.usefixtures("neural")


@pytest.mark.parametrize("model", ["all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"])
def test_values_match_sentence_transformers(shared_data, model):
    found, oracle, _ = score_oracle_cases(
        shared_data, f"cosine:model=sentence-transformers/{model}", f"cosine/{model}"
    )
    expected = {(case, ""): value for case, value in oracle["values"].items()}
    assert found == pytest.approx(expected | {("empty", ""): None}, abs=oracle["tolerance"])


def test_the_closest_reference_counts_and_an_empty_output_has_no_score():
    fox, empty = score_texts("cosine", [HAPPY_FOX, " "], ["Rates rose again.", FOX, ""])
    assert (fox.value, empty.value) == (pytest.approx(0.77845, abs=1e-4), None)


def test_truncation_follows_the_sentence_models_own_limit():
    fits, cut = score_texts("cosine", ["dog " * 254, "dog " * 254 + "fox"])
    assert (fits.truncated, cut.truncated) == (False, True)
    assert cut.value == pytest.approx(fits.value, abs=1e-6)
