import numpy as np
import pytest
import sacrebleu
from scipy import stats

from annotation.stats.correlations import correlate_rows
from annotation.stats.pooling import pool_bleu
from annotation.stats.resampling import Resamples, find_percentiles


def test_correlations_match_scipy_with_ties_and_gaps():
    random = np.random.default_rng(1)
    one, other = random.integers(0, 5, (2, 30, 14)).astype(float)
    one[random.random(one.shape) < 0.2] = np.nan
    other[random.random(one.shape) < 0.2] = np.nan
    for x, y, found in zip(one, other, correlate_rows(one, other).T, strict=True):
        kept = ~np.isnan(x + y)
        oracles = stats.pearsonr, stats.spearmanr, stats.kendalltau
        assert found == pytest.approx([f(x[kept], y[kept])[0] for f in oracles], abs=1e-9)


@pytest.mark.parametrize("row", [[0.1 + 0.2, 0.3, 0.3], [1, np.nan, np.nan], [np.nan] * 3])
def test_a_row_without_variation_has_no_correlation(row):
    assert np.isnan(correlate_rows(np.array([row]), np.array([[1.0, 2, 3]]))).all()


@pytest.mark.parametrize(
    "output", ["the cat sat on a mat", "the mat on cat sat", "a", "w x y z", ""]
)
def test_pooled_bleu_matches_sacrebleu(output):
    bleu = sacrebleu.corpus_bleu([output], [["the cat sat on the mat today"]])
    counts = np.array([bleu.sys_len, bleu.ref_len, *bleu.counts, *bleu.totals], dtype=float)
    assert pool_bleu(counts) == pytest.approx(bleu.score)


@pytest.mark.parametrize("items", [150, 3000])
def test_resampling_gives_a_mean_its_standard_error(items):
    values = np.random.default_rng(2).normal(size=items)
    resamples = Resamples.draw(items)
    means = resamples.total(values) / resamples.total(np.ones(items))
    low, high = find_percentiles(means[1:])
    assert means[0] == pytest.approx(values.mean())
    assert high - low == pytest.approx(3.92 * stats.sem(values), rel=0.15)
