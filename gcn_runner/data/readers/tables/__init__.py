"""Graphs from tables, in three steps that `graph.py` takes in turn.

1. Load. Each format (`text`, `formats`, `edge_files`) becomes a `Sheet`, and `columns` gives its columns types.
2. Assign roles. `headers` finds the names, and `roles` the id, the label and the split.
3. Check and build: `nodes`, `edge_table` and `node_features`, with `screening` for what should not be a feature.
"""
