"""Every system against every other."""

import math
from dataclasses import dataclass

from annotation.charts.measures import Results, is_lower_better
from annotation.stats.ranks import is_reliable

TONES = 5
"""Shades on each side of neutral. A positive tone is good for the row's system."""
_MOST_NUMBERED = 18


@dataclass(frozen=True)
class Cell:
    versus: str
    figure: str
    tone: int
    reliable: bool


@dataclass(frozen=True)
class HeatMap:
    names: list[str]
    rows: list[list[Cell | None]]  # None on the diagonal, and where two systems never met.
    meaning: str
    worst: str  # The figures that the deepest shades stand for.
    best: str

    @property
    def dense(self) -> bool:
        return len(self.names) > _MOST_NUMBERED


def lay_out_heat_map(results: Results) -> HeatMap | None:
    by_votes = results["kind"] == "pairwise"
    key, even = ("win_rate", 0.5) if by_votes else ("difference", 0)
    pairs = [pair for pair in results["pairs"] if pair[key]["value"] is not None]
    if not pairs:
        return None
    good = -1 if is_lower_better(results) else 1
    reach = 0.5 if by_votes else _find_reach(results, [pair[key]["value"] for pair in pairs])
    digits = 1 if reach >= 10 else 2

    def write(lead: float) -> str:
        return f"{even + lead:z.0%}" if by_votes else f"{lead:+z.{digits}f}".replace("-", "−")

    cells = {}
    for pair in pairs:
        one, other, lead = pair["system_a"], pair["system_b"], pair[key]["value"] - even
        # A stopping rule gives a winner and no p-value.
        decided = one == results["verdict"]["winner"]
        reliable = decided if pair["p_adjusted"] is None else is_reliable(pair["p_adjusted"])
        tone = good * int(math.copysign(int(TONES * abs(lead) / reach + 0.5), lead))
        cells[one, other] = Cell(other, write(lead), tone, reliable)
        cells[other, one] = Cell(one, write(-lead), -tone, reliable)
    names = list(results["systems"])
    meaning = (
        "How often the row's system beat the column's"
        if by_votes
        else f"The row's {'mean' if results['kind'] == 'likert' else 'score'} less the column's"
    )
    rows = [[cells.get((one, other)) for other in names] for one in names]
    return HeatMap(names, rows, meaning, write(-good * reach), write(good * reach))


def _find_reach(results: Results, differences: list[float]) -> float:
    """Keep the deepest shade for at least a quarter of the scale, so trivial gaps stay pale."""
    low, high = results.get("scale") or (-1, 1)
    return float(max((high - low) / 4, *map(abs, differences))) or 1
