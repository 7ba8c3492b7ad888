"""Ridge regression that predicts each source from the judgments of the other sources."""

import numpy as np

from annotation.stats.arrays import Floats, Ints

_PENALTIES = np.logspace(-2, 3, 11)  # For each feature.


def predict_out_of_fold(features: Floats, target: Floats, groups: Ints, folds: int) -> Floats:
    """Predict each judged source from the other folds, and the rest from all the folds' fits.

    The training mean is not added back. It is low just where the held-out judgments are high, so
    it would make an estimator that knows nothing seem to disagree with people.
    """
    judged = ~np.isnan(target)
    sources = np.unique(groups[judged])
    fold = np.where(np.isin(groups, sources), np.searchsorted(sources, groups) % folds, -1)
    predicted = np.zeros(len(target))
    for held_out in range(folds):
        train = judged & (fold != held_out)
        spread = features[train].std(axis=0)
        scaled = (features - features[train].mean(axis=0)) / np.where(spread > 1e-6, spread, np.inf)
        weights = _fit_ridge(scaled[train], target[train] - target[train].mean(), groups[train])
        predicted[fold == held_out] = scaled[fold == held_out] @ weights
        predicted[fold == -1] += scaled[fold == -1] @ weights / folds
    return predicted


def _fit_ridge(features: Floats, target: Floats, groups: Ints) -> Floats:
    """Fit centred data, with the penalty that does best when each source is left out in turn."""
    left, singular, right = np.linalg.svd(features, full_matrices=False)
    penalties = _PENALTIES * features.shape[1]
    shrinkage = singular**2 / (singular**2 + penalties[:, None])
    projected = left.T @ target
    residuals = target - (shrinkage * projected) @ left.T
    errors = np.zeros(len(penalties))
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        # A group's residuals without it are (I - H)⁻¹ times those with it, so nothing is refitted.
        hat = (left[rows] * shrinkage[:, None]) @ left[rows].T + 1 / len(target)
        without = np.linalg.solve(np.eye(len(rows)) - hat, residuals[:, rows, None])
        errors += (without**2).sum(axis=(1, 2))
    weights: Floats = right.T @ (singular / (singular**2 + penalties[errors.argmin()]) * projected)
    return weights
