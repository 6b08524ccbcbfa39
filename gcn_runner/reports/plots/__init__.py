"""Plots, as PNG and PDF files."""
