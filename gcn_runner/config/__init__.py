"""Forwards to `gcn_runner.words`, until every importer has moved."""

from gcn_runner.words import compose_settings, dataset_settings

__all__ = ["compose_settings", "dataset_settings"]
