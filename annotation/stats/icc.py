"""Shrout and Fleiss' (1979) intraclass correlations, with their F intervals."""

import numpy as np
from scipy import special

from annotation.stats.agreement import NO_OVERLAP, NO_VARIATION, Agreement
from annotation.stats.arrays import Floats, Ints, collapse, cross, renumber, sum_by

FORMS = ("ICC1", "ICC1k", "ICC2", "ICC2k", "ICC3", "ICC3k")
_ROUNDING = 1e-12


def estimate_icc(unit: Ints, annotator: Ints, rating: Floats) -> dict[str, Agreement]:
    """Estimate each form. All but the one-way forms need everyone to have rated every unit."""
    entry = cross(unit, annotator)
    rating = sum_by(entry, rating) / np.bincount(entry)
    unit, annotator = collapse(entry, unit), collapse(entry, annotator)
    keep = np.bincount(unit)[unit] > 1
    unit, annotator, rating = renumber(unit[keep])[1], renumber(annotator[keep])[1], rating[keep]
    sizes, total = np.bincount(unit), len(unit)
    units = len(sizes)
    if units < 2 or rating.min() == rating.max():
        note = (NO_OVERLAP, "undefined: only one output was rated twice", NO_VARIATION)
        return dict.fromkeys(FORMS, Agreement(note=note[min(units, 2)]))

    rating = (rating - rating.mean()) / rating.std()
    means = sum_by(unit, rating) / sizes
    between = float(sizes @ means**2) / (units - 1)
    within = float(np.square(rating - means[unit]).sum()) / (total - units)
    # The usual stand-in for the number of annotators, when units have unequal numbers.
    k = float(total - sizes @ sizes / total) / (units - 1)
    single = {"ICC1": _estimate_from_ratio(between, within, units - 1, total - units, k)}
    if total == units * (annotator.max() + 1):
        leniency = sum_by(annotator, rating) / units
        freedom = (units - 1) * (k - 1)
        error = float(np.square(rating - means[unit] - leniency[annotator]).sum()) / freedom
        judges = units * float(leniency @ leniency) / (k - 1)
        single["ICC2"] = _estimate_absolute(between, judges, error, units, k)
        single["ICC3"] = _estimate_from_ratio(between, error, units - 1, freedom, k)
    else:
        uncrossed = Agreement(note="undefined: needs the same annotators for every output")
        single |= {"ICC2": uncrossed, "ICC3": uncrossed}
    found = single | {f"{form}k": _step_up(one, k) for form, one in single.items()}
    return {form: found[form] for form in FORMS}


def _estimate_from_ratio(between: float, error: float, df: int, rest: float, k: float) -> Agreement:
    if between + error < _ROUNDING:
        return Agreement(note=NO_VARIATION)
    scaled = between / special.fdtri(df, rest, 0.975), between * special.fdtri(rest, df, 0.975)
    value, low, high = ((top - error) / (top + (k - 1) * error) for top in (between, *scaled))
    if min(between, error) < _ROUNDING:
        return Agreement(value, note="no interval: no variation within or between outputs")
    return Agreement(value, float(low), float(high))


def _estimate_absolute(between: float, judges: float, error: float, n: int, k: float) -> Agreement:
    """Estimate ICC(2,1), whose degrees of freedom are Satterthwaite's approximation."""
    rest = (k * judges + (k * n - k - n) * error) / n
    if between + rest < _ROUNDING:
        return Agreement(note=NO_VARIATION)
    value = (between - error) / (between + rest)
    if min(between, judges + error) > _ROUNDING:
        one, other = k * value * judges, (n * (1 + (k - 1) * value) - k * value) * error
        spread = (n - 1) * one**2 + other**2
        df = (k - 1) * (n - 1) * (one + other) ** 2 / spread if spread > _ROUNDING else 0
        if df >= 0.5:
            tops = (
                between / special.fdtri(n - 1, df, 0.975),
                between * special.fdtri(df, n - 1, 0.975),
            )
            low, high = (float((top - error) / (top + rest)) for top in tops)
            return Agreement(value, low, high)
    return Agreement(value, note="no interval: too little variation")


def _step_up(single: Agreement, k: float) -> Agreement:
    """Give the reliability of the mean of k ratings, by the Spearman-Brown formula."""
    if np.isnan(single.value):
        return single
    value, low, high = (
        k * r / (1 + (k - 1) * r) if 1 + (k - 1) * r > 1e-6 else np.nan
        for r in (single.value, single.low, single.high)
    )
    if np.isnan(value):
        return Agreement(note="undefined: the outputs' means differ too little")
    if np.isnan(low):
        return Agreement(value, note=single.note or "no interval: it has no lower bound")
    return Agreement(value, low, high)
