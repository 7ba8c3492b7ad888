import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from annotation.stats.agreement import estimate_raw_agreement
from annotation.stats.icc import estimate_icc
from annotation.stats.kappa import estimate_cohen_kappa, estimate_fleiss_and_gwet


def expand(table):
    cells = [cell for cell, count in np.ndenumerate(np.array(table)) for _ in range(count)]
    return np.array(cells).T


def test_fleiss_kappa_matches_his_example(oracles):
    case = oracles["fleiss_1971"]
    unit, value = expand(case["data"]["counts"])
    found, _ = estimate_fleiss_and_gwet(unit, value.astype(float), unit)
    assert found.value == pytest.approx(case["expected"]["kappa"])


@pytest.mark.parametrize("form", ["kappa", "weighted", "linear", "quadratic"])
def test_cohens_kappa_matches_his_example_and_statsmodels_error(oracles, form):
    case, steps = oracles["cohen_1968"], np.abs(np.arange(3.0)[:, None] - np.arange(3))
    stated = np.array(case["data"]["disagreement_weights"], dtype=float)
    weights = {"weighted": stated, "linear": steps, "quadratic": steps**2}.get(form)
    found = estimate_cohen_kappa(*expand(case["data"]["table"]), np.arange(200), weights)
    assert found.value == pytest.approx(case["expected"][form])
    scaled = None if weights is None else weights / weights.max()
    error = np.sqrt(cohens_kappa(np.array(case["data"]["table"]), scaled).var_kappa)
    assert found.high - found.low == pytest.approx(2 * stats.t.ppf(0.975, 199) * error, rel=0.02)


@pytest.mark.parametrize("name", ["gwet_2008_paradox", "gwet_abstractors"])
def test_ac1_matches_gwets_examples(oracles, name):
    first, second = expand(oracles[name]["data"]["table"])
    item = np.arange(len(first))
    answers = np.tile(item, 2), np.append(first, second).astype(float), np.tile(item, 2)
    found = {
        "ac1": estimate_fleiss_and_gwet(*answers)[1].value,
        "kappa": estimate_cohen_kappa(first, second, item).value,
        "agreement": estimate_raw_agreement(*answers).value,
    }
    assert found == pytest.approx(oracles[name]["expected"])


def test_icc_matches_shrout_and_fleiss_with_its_intervals(oracles):
    case = oracles["shrout_fleiss_1979"]
    table = np.array(case["data"]["targets_by_judges"], dtype=float)
    unit, judge = np.indices(table.shape).reshape(2, -1)
    found = estimate_icc(unit, judge, table.ravel())
    for form, value in case["expected"].items():
        figures = [found[form].value, found[form].low, found[form].high]
        assert figures == pytest.approx([value, *case["ci95"][form]], abs=1e-6)
    uncrossed = estimate_icc(unit, np.arange(24), table.ravel())
    assert uncrossed["ICC1"] == found["ICC1"]
    assert "same annotators" in uncrossed["ICC2k"].note
