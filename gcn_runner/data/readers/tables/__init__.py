"""Graphs from tables, in three steps that `graph.py` takes in turn.

1. Load. Each format (`text`, `parquet`, `formats`, `edge_files`) becomes a `Sheet`, and `columns` gives its
   columns types.
2. Assign roles. `headers` finds the names, and `roles` the id, the labels and the splits.
3. Check and build: `nodes`, `label_table`, `edge_table` and `node_features`, with `screening` for what is no feature.
"""
