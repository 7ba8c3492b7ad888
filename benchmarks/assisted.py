"""How often prediction-powered intervals hold the truth, and how much a metric gains."""

import argparse
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from annotation.stats.arrays import Floats, renumber
from annotation.stats.assisted import contrast_ratings, estimate_assisted, measure_gain
from annotation.stats.clusters import Clusters
from annotation.stats.differences import estimate_differences
from annotation.stats.means import Estimates, Scale, estimate_means
from benchmarks import simulation
from benchmarks.simulation import Design

CORRELATIONS = (0, 0.3, 0.5, 0.7, 0.85)
# Items differ more than in the other benchmarks, or no metric could correlate at 0.85.
_CHOICE_SD, _RATING_SD = 3, 1.2
_LEAD, _VOTES, _POOL = 0.5, 3, 20
_POPULATION = 500_000


class Setting(NamedTuple):
    likert: bool
    judged: int
    items: int
    effect: int
    difference: bool = False


SETTINGS = [
    Setting(likert, *sizes)
    for likert in (False, True)
    for sizes in [(100, 1000, 0), (30, 1000, 0), (100, 200, 0), (100, 1000, 1)]
] + [Setting(True, 100, 1000, 1, difference=True)]


def _draw_items(rng: Generator, setting: Setting, count: int) -> Floats:
    return rng.normal(_LEAD, _RATING_SD if setting.likert else _CHOICE_SD, count)


def _draw_tastes(rng: Generator, setting: Setting, count: int) -> Floats:
    rating = np.hypot(simulation.RATING_LENIENCY_SD, simulation.RATING_TASTE_SD)
    spread = rating if setting.likert else np.sqrt(2) * simulation.CHOICE_TASTE_SD
    return rng.normal(0, spread * setting.effect, count)


def _answer(rng: Generator, setting: Setting, utility: Floats) -> Floats:
    if setting.likert:
        felt = rng.normal(utility, simulation.RATING_NOISE_SD)
        return 1 + np.searchsorted(simulation.CUTS, felt).astype(np.float64)
    gap = utility + rng.logistic(size=len(utility))
    return np.where(np.abs(gap) < simulation.TIE_BAND, 0.5, gap > 0)


def _survey_population(rng: Generator, setting: Setting) -> tuple[float, float, float]:
    """Return the true mean, and a noiseless metric's correlation with people and its SD."""
    quality = _draw_items(rng, setting, _POPULATION)
    utility = quality.repeat(_VOTES) + _draw_tastes(rng, setting, _POPULATION * _VOTES)
    means = _answer(rng, setting, utility).reshape(-1, _VOTES).mean(axis=1)
    signal = np.tanh(quality / 2)
    return float(means.mean()), float(np.corrcoef(signal, means)[0, 1]), float(signal.std())


def _try_difference(rng: Generator, setting: Setting, ceiling: float, signal_sd: float) -> Floats:
    """Rate two equal systems, each output by its own annotators, as a study's tasks do."""
    quality = np.array([_draw_items(rng, setting, setting.items) for _ in range(2)])
    tastes = np.array([_draw_tastes(rng, setting, _POOL) for _ in range(2)])
    item, annotator = np.hstack([Design(setting.judged, _VOTES, _POOL).assign(rng) for _ in tastes])
    system = np.arange(2).repeat(len(item) // 2)
    rating = _answer(rng, setting, quality[system, item] + tastes[system, annotator])
    clusters = Clusters.build(item, renumber(annotator)[1])
    human = estimate_differences(system, 2, rating, clusters, simulation.SCALE).estimates
    metrics = [one - other for one, other in _draw_metrics(rng, quality, ceiling, signal_sd)]
    score = contrast_ratings(rating, system == 0, item)
    return _compare(score, clusters, metrics, (-4, 4), human, 0)


def _try_mean(
    rng: Generator, setting: Setting, ceiling: float, signal_sd: float, truth: float
) -> Floats:
    scale = simulation.SCALE if setting.likert else (0, 1)
    quality = _draw_items(rng, setting, setting.items)
    item, annotator = Design(setting.judged, _VOTES, _POOL).assign(rng)
    score = _answer(rng, setting, quality[item] + _draw_tastes(rng, setting, _POOL)[annotator])
    clusters = Clusters.build(item, renumber(annotator)[1])
    human = estimate_means(np.zeros_like(item), 1, score, clusters, scale)
    metrics = _draw_metrics(rng, quality, ceiling, signal_sd)
    return _compare(score, clusters, metrics, scale, human, truth)


def _draw_metrics(
    rng: Generator, quality: Floats, ceiling: float, signal_sd: float
) -> list[Floats]:
    signal, weights = np.tanh(quality / 2) / signal_sd, np.divide(CORRELATIONS, ceiling)
    return [w * signal + rng.normal(0, np.sqrt(1 - w**2), quality.shape) for w in weights]


def _compare(
    score: Floats,
    clusters: Clusters,
    metrics: list[Floats],
    scale: Scale,
    human: Estimates,
    truth: float,
) -> Floats:
    """For each metric: whether it covered, its gain, and the squared errors without and with it."""
    count, outcomes = clusters.item.max() + 1, []
    for metric in metrics:
        found = estimate_assisted(score, clusters, metric[:count], metric[count:], scale)
        gain = measure_gain(found, human.low[0], human.high[0])
        errors = (human.value[0] - truth) ** 2, (found.value - truth) ** 2
        outcomes.append([found.low <= truth <= found.high, gain, *errors])
    return np.array(outcomes)


def run_setting(setting: Setting, runs: int, seed: int) -> Floats:
    """Return coverage, the median reported gain and the gain in squared error, by correlation."""
    rng = np.random.default_rng([seed, *map(int, setting[:4])])
    truth, ceiling, signal_sd = _survey_population(rng, setting)
    if setting.difference:
        trials = np.array([_try_difference(rng, setting, ceiling, signal_sd) for _ in range(runs)])
    else:
        trials = np.array([_try_mean(rng, setting, ceiling, signal_sd, truth) for _ in range(runs)])
    covered, _, alone, helped = trials.mean(axis=0).T
    return np.column_stack([covered, np.median(trials[..., 1], axis=0), alone / helped])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1500, help="per cell")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args(arguments)
    if options.runs < 1 or options.seed < 0:
        parser.error("--runs must be at least 1, and --seed at least 0")
    print(f"{options.runs} runs per cell. Coverage (reported gain / gain in squared error).\n")
    print(f"| Figure | Judged / all | {' | '.join(map(str, CORRELATIONS))} |")
    print("|---" * (2 + len(CORRELATIONS)) + "|")
    for setting in SETTINGS:
        table = run_setting(setting, options.runs, options.seed)
        cells = " | ".join(f"{held:.1%} ({said:.2f} / {real:.2f})" for held, said, real in table)
        kind = "difference" if setting.difference else "mean"
        name = f"Likert {kind}" if setting.likert else "Win rate"
        size = f"{setting.judged} / {setting.items:,}" + ", tastes differ" * setting.effect
        print(f"| {name} | {size} | {cells} |", flush=True)
    print(f"\n{time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    main()
