"""The product's settings, cut off from any real data that the developer's shell points at."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from tests.support.environment import is_product_setting

_data = Path(tempfile.mkdtemp(prefix="panelist-test-"))
atexit.register(shutil.rmtree, _data, ignore_errors=True)

for _name in [name for name in os.environ if is_product_setting(name)]:
    del os.environ[_name]
os.environ["PANELIST_DATA"] = str(_data)

if (Path(__file__).parents[2] / "annotation/config/settings.py").exists():
    from annotation.config.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
