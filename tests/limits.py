"""Limits that a test sets on its own process."""

from contextlib import contextmanager

import pytest


@contextmanager
def ulimit(name, value):
    resource = pytest.importorskip("resource")
    kind = getattr(resource, name)
    soft, hard = resource.getrlimit(kind)
    resource.setrlimit(kind, (value, hard))
    try:
        yield
    finally:
        resource.setrlimit(kind, (soft, hard))
