"""The leader against each rival, for a study that does not rank the rest."""

from dataclasses import dataclass

from annotation.charts.measures import Measure, Results
from annotation.charts.ranking import Entry, Ranking, lay_out_ranking
from annotation.stats.ranks import SIGNIFICANCE

_WON = Measure(
    "win_rate",
    "Leader won",
    "The share of their meetings that the leader won; a tie or both bad counts half.",
    digits=1,
    percent=True,
    even=0.5,
    limits=(0, 1),
)
_GAP = Measure("difference", "Difference", "The leader's mean less the rival's.", even=0)
_UNRANKED = {"value": None, "low": None, "high": None}


@dataclass(frozen=True)
class HeadToHeads:
    ranking: Ranking
    rows: list[tuple[Entry, str]]  # Each rival, and what the test on all the judgments found.


def lay_out_head_to_heads(results: Results) -> HeadToHeads:
    pairs = results["pairs"]
    rivals = {pair["system_b"]: pair | {"rank": _UNRANKED} for pair in pairs}
    ranking = lay_out_ranking({"systems": rivals}, _WON if results["kind"] == "pairwise" else _GAP)
    tests = [pair["p_adjusted"] for pair in pairs]
    findings = ["Reliable" if p is not None and p < SIGNIFICANCE else "In doubt" for p in tests]
    return HeadToHeads(ranking, list(zip(ranking.entries, findings, strict=True)))
