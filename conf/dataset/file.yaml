# Your own graph, in one file: GraphML, GML, GEXF, JSON, .mat, .npz or an OGB folder. See docs/graph-files.md.
name: file
path: null      # required
adjacency: auto # the array of an .npz or .mat file that holds the edges
encoding: utf-8 # of GML and JSON, such as latin-1

# Attributes, which are read as a table's columns. auto finds one by its usual names, and null goes without it.
label: auto
split: auto
weight: auto
features: null  # all other attributes; [a,b] picks, [-a] drops, [+a] keeps one that is left out, [] uses none
categorical: [] # attributes to read as categories, whatever they hold
unlabelled: []  # labels that mean "not known", besides a blank
scaling: auto   # rows, standard, none
