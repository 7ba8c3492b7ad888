"""How often the stopping rule names a false winner, and how many items it saves."""

import argparse
import csv
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import optimize

from annotation.stats.arrays import Floats
from annotation.stats.sequence import Ruling, apply_rule, bound_win_rate
from benchmarks.simulation import EFFECTS, Design, Study, simulate_pairwise
from benchmarks.truths import find_win_rates

VOTES = 3
NULL_ITEMS = 500
FIXED_ITEMS = 330  # About 80% power at 55/45, with three votes an item and no tastes.
PANELS = [(60, "none"), (60, "moderate"), (20, "moderate"), (8, "moderate"), (8, "strong")]


def rule_on(study: Study, items: int) -> Ruling:
    return apply_rule(study.item, study.annotator, study.score, votes=VOTES, maximum=items)


def count_false_winners(rng: Generator, pool: int, effect: str, runs: int) -> tuple[int, int]:
    """Return how many studies of equal systems named a winner, and how many did so early."""
    design = Design(NULL_ITEMS, VOTES, pool)
    studies = (simulate_pairwise(rng, design, np.zeros(2), EFFECTS[effect]) for _ in range(runs))
    rulings = (rule_on(study, NULL_ITEMS) for study in studies)
    outcomes = [ruling.outcome for ruling in rulings if ruling.winner is not None]
    return len(outcomes), outcomes.count("early")


def measure_saving(rng: Generator, rate: float, pool: int, effect: str, runs: int) -> Floats:
    """Return the rule's mean items and power, and the power of one look at the end."""

    def miss(gap: float) -> float:
        return float(find_win_rates(np.array([[gap, 0.0]]), EFFECTS[effect])[0, 1]) - rate

    means, found = np.array([optimize.brentq(miss, 0, 5), 0]), []
    for _ in range(runs):
        study = simulate_pairwise(rng, Design(FIXED_ITEMS, VOTES, pool), means, EFFECTS[effect])
        ruling = rule_on(study, FIXED_ITEMS)
        fixed = bound_win_rate(study.item, study.annotator, study.score, 0.95)
        found.append((ruling.items, ruling.winner == 0, fixed is not None and fixed[0] > 0.5))
    return np.asarray(np.mean(found, axis=0))


def replay_pairs(rng: Generator, folder: Path, runs: int) -> None:
    pairs = defaultdict(list)
    with (folder / "judgments.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if not row["excluded"]:
                first, second = sorted([row["system_a"], row["system_b"]])
                score = {first: 1.0, second: 0.0}.get(row["winner"], 0.5)
                pairs[first, second].append((row["item"], row["annotator"], score))
    print(f"\nReal votes, {runs:,} random orders of each pair's items.\n")
    print("| Pair | Win rate | Items | Mean used | Saved | Names the leader | Names the other |")
    print("|---|---|---|---|---|---|---|")
    for (first, second), rows in sorted(pairs.items()):
        items, people, scores = zip(*rows, strict=True)
        item, annotator = (np.unique(names, return_inverse=True)[1] for names in (items, people))
        score, size = np.array(scores), len(set(items))
        rulings = [
            apply_rule(rng.permutation(size)[item], annotator, score, votes=1, maximum=size)
            for _ in range(runs)
        ]
        used, leader = np.mean([ruling.items for ruling in rulings]), int(score.mean() < 0.5)
        named = [np.mean([r.winner == side for r in rulings]) for side in (leader, 1 - leader)]
        print(
            f"| {first}, {second} | {score.mean():.1%} | {size} | {used:.0f} "
            f"| {1 - used / size:.0%} | {named[0]:.1%} | {named[1]:.1%} |"
        )


def print_false_winners(rng: Generator, runs: int) -> None:
    print(f"Equal systems, up to {NULL_ITEMS} items, every look taken, {runs:,} runs a row.\n")
    print("| Annotators | Tastes | False winners | Early ones |\n|---|---|---|---|")
    for pool, effect in PANELS:
        false, early = count_false_winners(rng, pool, effect, runs)
        print(f"| {pool} | {effect} | {false / runs:.1%} | {early / runs:.1%} |", flush=True)


def print_savings(rng: Generator, runs: int) -> None:
    print(f"\nAgainst a fixed {FIXED_ITEMS} items, {runs:,} runs a row.\n")
    print("| True win rate | Annotators | Tastes | Mean items | Saved | Power | Fixed power |")
    print("|---|---|---|---|---|---|---|")
    cases = [(rate, *PANELS[0]) for rate in (0.55, 0.6, 0.7)] + [(0.6, *p) for p in PANELS[1:3]]
    for rate, pool, effect in cases:
        items, power, fixed = measure_saving(rng, rate, pool, effect, runs)
        print(
            f"| {rate:.0%} | {pool} | {effect} | {items:.0f} | {1 - items / FIXED_ITEMS:.0%} "
            f"| {power:.0%} | {fixed:.0%} |",
            flush=True,
        )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="holds judgments.csv, to replay")
    parser.add_argument("--runs", type=int, default=1000, help="of equal systems; else half")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args(arguments)
    if options.runs < 2 or options.seed < 0:
        parser.error("--runs must be at least 2, and --seed at least 0")
    if options.folder and not (options.folder / "judgments.csv").is_file():
        parser.error(f"there is no judgments.csv in {options.folder}")
    seed, runs = options.seed, options.runs

    print_false_winners(np.random.default_rng(seed), runs)
    print_savings(np.random.default_rng(seed), runs // 2)
    if options.folder:
        replay_pairs(np.random.default_rng(seed), options.folder, runs // 2)
    print(f"\n{time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    main()
