"""The user's own signals: examples from a table or from arrays, joined by name to the nodes of a graph."""
