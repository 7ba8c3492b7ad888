"""Perplexity, BLANC and SUPERT, with real models."""

import json
import math

import pytest

from annotation.errors import InputError
from annotation.metrics import Context, choose_metric
from annotation.metrics.neural import load_model
from annotation.records import LOWER, ItemRecord

pytestmark = pytest.mark.usefixtures("neural")

GPT = "distilbert/distilgpt2"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
PERPLEXITY, SUPERT = f"perplexity:model={GPT}", f"supert:model={ENCODER}"
SMALL_BLANC = "blanc:model=distilbert-base-uncased"
SOURCE = "Police closed the harbour bridge."


@pytest.fixture
def oracles(shared_data):
    return json.loads((shared_data / "metric_oracles.json").read_text(encoding="utf-8"))


def score_items(specification, items):
    batches = choose_metric(specification).score_batches(items, Context())
    return [row for _, rows in batches for row in rows]


def score_texts(specification, *outputs, source=SOURCE):
    item = ItemRecord("1", source, {str(n): text for n, text in enumerate(outputs)})
    return score_items(specification, [item])


def score_cases(specification, oracles):
    items = [ItemRecord(c["id"], c["source"], {"a": c["candidate"]}) for c in oracles["cases"]]
    rows = score_items(specification, items)
    assert not any(row.truncated for row in rows)
    return {row.item: row.score for row in rows}


def test_perplexity_matches_the_reference_values(oracles):
    values = oracles["metrics"]["perplexity"]["values"]
    expected = {case: value["perplexity"] for case, value in values.items() if value}
    scores = score_cases(PERPLEXITY, oracles)
    assert scores.pop("empty") is None
    assert scores == pytest.approx(expected, rel=1e-4)


def test_perplexity_gives_counts_to_pool_and_is_better_when_lower():
    fox, word = score_texts(PERPLEXITY, "the brown fox jumped over the happy dog", "Yes")
    assert fox.counts == pytest.approx((8 * math.log(597.5329), 8), rel=1e-4)
    assert (fox.better, word.counts[1]) == (LOWER, 1)


def test_sliding_windows_agree_with_the_models_own_loss():
    import torch

    text = "the brown fox jumped over the happy dog and ran home"
    loaded = load_model("AutoModelForCausalLM", GPT)
    ids = torch.tensor([[loaded.tokenizer.bos_token_id, *loaded.tokenizer.encode(text)]])
    assert ids.shape[1] == 12
    total = 0
    for begin, first, end in [(0, 1, 8), (4, 8, 12)]:
        window = ids[:, begin:end].to(loaded.device)
        labels = window.clone()
        labels[:, : first - begin] = -100
        total += loaded.model(window, labels=labels).loss.item() * (end - first)
    [row] = score_texts(f"{PERPLEXITY}:window=8", text)
    assert row.counts == pytest.approx((total, 11), rel=1e-4)


def test_perplexity_reads_every_token_past_the_context():
    [row] = score_texts(PERPLEXITY, " the dog" * 515)
    assert (row.counts[1], row.truncated) == (1030, False)
    assert 1 < row.score < 2


def test_perplexity_refuses_a_window_wider_than_the_context():
    with pytest.raises(InputError, match="at most 1,024 tokens"):
        score_texts(f"{PERPLEXITY}:window=1025", "Yes")


def test_perplexity_refuses_a_model_that_sees_ahead():
    with pytest.raises(InputError, match="left-to-right"):
        score_texts("perplexity:model=roberta-base", "Yes")


def test_blanc_matches_the_authors_package(oracles):
    values = oracles["metrics"]["blanc_help"]["values"]
    expected = {case: value["score"] for case, value in values.items()}
    assert score_cases("blanc", oracles) == pytest.approx(expected, abs=1e-9)


def test_blanc_drops_the_sentences_of_an_output_that_do_not_fit():
    long, short = score_texts(f"{SMALL_BLANC}:gap=1", f"{SOURCE} {'rain ' * 600}", SOURCE)
    assert (long.truncated, short.truncated) == (True, False)
    assert long.score == short.score > 0


@pytest.mark.parametrize(("source", "output"), [("rain " * 600, SOURCE), (SOURCE, "rain " * 600)])
def test_blanc_cuts_one_endless_sentence(source, output):
    [row] = score_texts(f"{SMALL_BLANC}:gap=1", output, source=source)
    assert row.truncated
    assert -1 <= row.score <= 1


def test_blanc_is_zero_when_no_word_is_long_enough_to_mask():
    assert score_texts(SMALL_BLANC, SOURCE, source="It is so.")[0].score == 0


def test_supert_matches_the_authors_scorer(oracles):
    expected = oracles["metrics"]["supert"]["values"]
    assert score_cases(SUPERT, oracles) == pytest.approx(expected, abs=1e-4)


def test_supert_ignores_every_stop_word(oracles):
    words = [w for w in oracles["metrics"]["supert"]["options"]["stop_words"] if "'" not in w]
    tokenizer = load_model("AutoModel", ENCODER).tokenizer
    whole = [word for word in words if tokenizer.tokenize(word) == [word]]
    assert len(whole) > 140
    assert score_texts(SUPERT, "\n".join(whole))[0].score is None


def test_supert_names_its_encoder():
    assert json.loads(score_texts(SUPERT, SOURCE)[0].settings)["model"] == ENCODER


def test_supert_reads_fifteen_sentences_of_the_source():
    same, other = (
        score_texts(SUPERT, SOURCE, source=f"{SOURCE} " * count + "Cats purr.")[0].score
        for count in (15, 14)
    )
    assert same == pytest.approx(1, abs=1e-5)
    assert other < 0.99


def test_supert_flags_a_sentence_past_128_tokens_on_either_side():
    fits, long = score_texts(SUPERT, "rain " * 126, "rain " * 600)
    assert (fits.truncated, long.truncated) == (False, True)
    assert long.score == pytest.approx(fits.score, abs=1e-5)
    assert score_texts(SUPERT, SOURCE, source="rain " * 127)[0].truncated


@pytest.mark.parametrize(
    ("metric", "value"), [(PERPLEXITY, None), (SUPERT, None), (SMALL_BLANC, 0)]
)
def test_outputs_that_are_all_empty(metric, value):
    assert [row.score for row in score_texts(metric, "", " \n")] == [value, value]
