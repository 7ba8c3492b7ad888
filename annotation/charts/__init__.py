"""Figures. Each is laid out once, from a question's results, for the page and for `drawing`."""
