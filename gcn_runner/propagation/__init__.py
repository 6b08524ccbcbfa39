"""A filter bound to a graph: by the Chebyshev recurrence, or in the eigenbasis."""
