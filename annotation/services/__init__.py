"""Writes. Each service owns its transaction and its permission check.

Rows are locked in one order, so that transactions cannot wait for each other in a circle:
the study, then annotators by id, then tasks by id. An annotator's own requests skip the study,
and lock one annotator and at most one task.
"""
