"""Graphs, their readers and their splits."""
