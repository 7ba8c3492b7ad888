"""Panelist: blind human evaluation of model outputs.

Only the names in ``__all__`` are public. Every submodule is internal and may change.
"""

__version__ = "0.1.0"

__all__ = ["__version__"]
