import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def oracles():
    """Published examples (Krippendorff 2011, Agresti 2002, Stigler 1994) and constructed ones."""
    return json.loads(Path(__file__).with_name("oracles.json").read_text())
