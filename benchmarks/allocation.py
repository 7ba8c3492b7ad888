"""Judgments that adaptive allocation saves: `python -m benchmarks.allocation [--votes FOLDER]`.

Without a folder the votes are simulated. With one, `llmfao/crowd-comparisons.csv` and
`reprohum/judgments.csv` in it are replayed.
"""

import argparse
import csv
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from annotation.stats.allocation import BATCH, WARM_UP, draw_pairs, share_pairs
from annotation.stats.arrays import Floats, Ints
from annotation.stats.refits import fit_tables
from annotation.stats.votes import index_pairs
from benchmarks.simulation import CHOICE_ITEM_SD, TIE_BAND

DESIGNS = ("uniform", "find_best", "rank_all")
MEANS = -0.25 * np.arange(12)
SIMULATED_MOST = {"uniform": 5000, "find_best": 2000, "rank_all": 4000}
LOOKS = 20


def run_study(
    design: str, size: int, most: int, vote: Callable[[Ints], Floats], left: Ints, rng: Generator
) -> Floats:
    """Return the table of points after each batch. `left` holds each pair's remaining votes."""
    first, second = np.triu_indices(size, 1)
    points, tables = np.zeros((size, size)), []
    rota = rng.permutation(len(first))
    for done in range(0, most - BATCH + 1, BATCH):
        steered = design != "uniform" and done >= WARM_UP
        wanted = BATCH
        while wanted:
            if steered:
                shares = share_pairs(points, best_only=design == "find_best", possible=left > 0)
                drawn = draw_pairs(shares, wanted, rng)
            else:
                rota = rota[left[rota] > 0]
                drawn, rota = np.resize(rota, wanted), np.roll(rota, -wanted)
            counts = np.minimum(np.bincount(drawn, minlength=len(first)), left)
            pairs = np.repeat(np.arange(len(first)), counts)
            score = vote(pairs)
            np.add.at(points, (first[pairs], second[pairs]), score)
            np.add.at(points, (second[pairs], first[pairs]), 1 - score)
            left, wanted = left - counts, wanted - len(pairs)
        tables.append(points.copy())
    return np.array(tables)


def count_swaps(strength: Floats, truth: Floats) -> Ints:
    first, second = np.triu_indices(len(truth), 1)
    agreed = (strength[..., first] - strength[..., second]) * (truth[first] - truth[second]) > 0
    return np.asarray((~agreed).sum(axis=-1))


def find_needed(judgments: Ints, right: Floats, level: float) -> str:
    """Give the first look from which the share of right runs stays at `level` or above."""
    last = np.flatnonzero(right < level).max(initial=-1)
    return f"{judgments[last + 1]:,}" if last + 1 < len(right) else f"over {judgments[-1]:,}"


def simulate(runs: int, rng: Generator) -> None:
    first, second = np.triu_indices(len(MEANS), 1)
    print(f"12 systems, {runs} runs. Judgments until right in 95% of runs:")
    for design, most in SIMULATED_MOST.items():
        best, near = [], []
        for _ in range(runs):
            means = rng.permutation(MEANS)

            def vote(pairs: Ints, means: Floats = means) -> Floats:
                gap = means[first[pairs]] - means[second[pairs]] + rng.logistic(size=len(pairs))
                gap += rng.normal(0, CHOICE_ITEM_SD * np.sqrt(2), len(pairs))
                return np.where(np.abs(gap) < TIE_BAND, 0.5, gap > 0)

            left = np.full(len(first), most)
            strength = fit_tables(run_study(design, len(means), most, vote, left, rng)[1::2])
            best.append(strength.argmax(axis=1) == means.argmax())
            near.append(count_swaps(strength, means) <= 2)
        looks = np.arange(1, len(best[0]) + 1) * 2 * BATCH
        found = [find_needed(looks, np.mean(right, axis=0), 0.95) for right in (best, near)]
        print(f"{design}: the best {found[0]}; at most two swapped pairs {found[1]}", flush=True)


def read_votes(path: Path) -> list[tuple[str, str, float]]:
    votes = []
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if not row.get("excluded"):
                one, other = (
                    row.get("left") or row["system_a"],
                    row.get("right") or row["system_b"],
                )
                score = {"left": 1.0, one: 1.0, "tie": 0.5}.get(row["winner"], 0.0)
                votes.append((one, other, score) if one < other else (other, one, 1 - score))
    return votes


def replay(path: Path, runs: int, rng: Generator) -> None:
    """Draw real votes without replacement. A pair that runs out leaves every design's draw."""
    ones, others, scores = zip(*read_votes(path), strict=True)
    names, codes = np.unique([*ones, *others], return_inverse=True)
    size, score = len(names), np.array(scores)
    one, other = codes.reshape(2, -1)
    pair, whole = index_pairs(one, other, size), np.zeros((1, size, size))
    np.add.at(whole[0], (one, other), score)
    np.add.at(whole[0], (other, one), 1 - score)
    truth = fit_tables(whole)[0]
    stock = np.bincount(pair, minlength=size * (size - 1) // 2)
    batches = len(pair) // BATCH
    looks = np.unique(np.geomspace(WARM_UP // BATCH, batches, LOOKS).round().astype(np.int64))
    print(f"{path.parent.name}: {len(pair):,} votes, {size} systems, {runs} orders")
    print("  looks", *looks * BATCH)
    for design in DESIGNS:
        fits = []
        for _ in range(runs):
            shuffled = score[np.lexsort((rng.random(len(pair)), pair))]
            place = np.cumsum(stock) - stock

            def vote(pairs: Ints, shuffled: Floats = shuffled, place: Ints = place) -> Floats:
                at = place[pairs] + np.arange(len(pairs)) - np.searchsorted(pairs, pairs)
                np.add.at(place, pairs, 1)
                return shuffled[at]

            fits.append(fit_tables(run_study(design, size, len(pair), vote, stock, rng)[looks - 1]))
        strength = np.array(fits)
        right = (strength[..., truth.argmax()] == strength.max(axis=2)).mean(axis=0)
        ordered = 1 - count_swaps(strength, truth).mean(axis=0) / len(stock)
        print(
            f"  {design}: the best in 90% of orders {find_needed(looks * BATCH, right, 0.9)}; "
            f"90% of pairs in order {find_needed(looks * BATCH, ordered, 0.9)}"
        )
        print("    best right, %", *(100 * right).round().astype(int), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=Path, help="the folder of real votes to replay")
    parser.add_argument("--runs", type=int, help="by default 400 simulated, or 20 and 100 orders")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    if options.votes:
        replay(options.votes / "reprohum" / "judgments.csv", options.runs or 100, rng)
        replay(options.votes / "llmfao" / "crowd-comparisons.csv", options.runs or 20, rng)
    else:
        simulate(options.runs or 400, rng)


if __name__ == "__main__":
    main()
