# Your own graph, as NumPy arrays. See docs/graph-files.md.
name: npz
path: null    # required
scaling: auto # rows, standard, none
