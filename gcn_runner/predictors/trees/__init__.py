"""Gradient-boosted trees on a node and its neighbourhood."""
