"""`problem=regression`: a number for each node, or several."""
