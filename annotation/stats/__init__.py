"""Estimators on integer-coded arrays. NaN marks a figure that is undefined."""
