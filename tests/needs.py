"""Packages that a bare training machine lacks. Only `pytest --bare` forgives their absence."""

from importlib import import_module
from importlib.util import find_spec

import pytest

BARE = False  # conftest.py sets it


def needs(name):
    return pytest.importorskip(name) if BARE else import_module(name)


def excused(name):
    return BARE and not find_spec(name)
