"""Judgments in, results document out. The server and the command line share this one path."""

from annotation.analysis.results import build_results

__all__ = ["build_results"]
