"""`problem=classification`: one class for each node."""
