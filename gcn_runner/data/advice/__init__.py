"""Guesses at what a user meant, which only ever warn or refuse. No graph that is returned depends on them.

The readers call these modules at a few points, and can be followed without reading any of them.
"""
