"""Forwards to `gcn_runner.words`, until every importer has moved."""

from gcn_runner.words import spelled

__all__ = ["spelled"]
