"""``python -m annotation`` is the ``panelist`` command."""

from annotation.cli import main

main()
