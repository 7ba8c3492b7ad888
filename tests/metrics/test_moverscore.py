import pytest

from annotation.errors import InputError
from annotation.metrics import choose_metric
from tests.support.similarity import FOX, HAPPY_FOX, score_oracle_cases, score_texts

pytestmark = pytest.mark.usefixtures("neural")


def check_against(found, oracle):
    expected = {(case, ""): value for case, value in oracle["values"].items()}
    assert found == pytest.approx(expected | {("empty", ""): None}, abs=oracle["tolerance"])


def test_uniform_weights_match_the_authors_code(shared_data):
    check_against(*score_oracle_cases(shared_data, "moverscore", "moverscore/uniform")[:2])


def test_idf_from_frozen_corpora_matches_the_authors_code(shared_data, tmp_path):
    items = score_oracle_cases(shared_data, "moverscore", "moverscore/idf")[2]
    outputs, references = tmp_path / "outputs.txt", tmp_path / "references.txt"
    # A blank line is no text, so a zero-width space stands for the empty output.
    outputs.write_text("\n".join(item.outputs["a"] or "\u200b" for item in items), "utf-8")
    references.write_text("\n".join(item.references[0] for item in items), "utf-8")
    specification = f"moverscore:idf={outputs}:reference_idf={references}"
    check_against(*score_oracle_cases(shared_data, specification, "moverscore/idf")[:2])
    [alone] = score_texts(specification, [HAPPY_FOX])
    assert alone.value == pytest.approx(0.71863, abs=1e-3)

    before = choose_metric(specification).describe()
    outputs.write_text("one text\nand another", "utf-8")
    assert choose_metric(specification).describe() != before


def test_the_closest_reference_counts_and_long_outputs_are_flagged():
    fox, long, empty = score_texts("moverscore", [HAPPY_FOX, "dog " * 600, ""], ["Rates rose", FOX])
    assert fox.value == pytest.approx(0.76374, abs=1e-3)
    assert (fox.truncated, long.truncated, empty.value) == (False, True, None)
    assert 0 < long.value < fox.value


def test_a_missing_corpus_is_explained(tmp_path):
    with pytest.raises(InputError, match="one on each line"):
        choose_metric(f"moverscore:idf={tmp_path / 'absent.txt'}").describe()
