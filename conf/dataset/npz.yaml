# Your own graph, as NumPy arrays. See docs/own-data.md.
name: npz
path: null    # required
scaling: auto # rows, standard, none
