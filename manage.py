#!/usr/bin/env python
"""Django's own commands, run against Panelist's settings."""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotation.config.settings")
    execute_from_command_line(sys.argv)
