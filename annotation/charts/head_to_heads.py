"""The leader against each rival, for a study that does not rank the rest."""

from dataclasses import dataclass

from annotation.charts.measures import Measure, Results
from annotation.charts.ranking import Entry, Ranking, lay_out_ranking
from annotation.stats.ranks import is_reliable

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
    findings = ["Reliable" if is_reliable(pair["p_adjusted"]) else "In doubt" for pair in pairs]
    return HeadToHeads(ranking, list(zip(ranking.entries, findings, strict=True)))
