"""Reads. Those that start from a name or an id are scoped to the caller."""
