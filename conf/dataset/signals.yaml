# Your own examples, each a signal on the nodes of one graph. See docs/signals.md.
defaults:
  - override /train@_global_.train: signals
name: signals
signals: null   # required: a table with a row for each example and a column for each node, or an .npz
edges: null     # a row for each edge. Without it, the training examples decide which nodes are neighbours
neighbours: 8   # of each node, where there are no edges
missing: error  # columns that the graph lacks, and nodes that the table lacks: drop them, or add them
random_graph: false  # as many edges, between random nodes

# Columns. auto finds one by its usual names, and null goes without it.
id: auto
label: auto
split: auto
source: auto
target: auto
weight: auto
features: null  # all other columns are nodes; [a,b] picks, [-a] drops
unlabelled: []  # labels that mean "not known", besides a blank
scaling: standard  # by the training examples; none

encoding: utf-8
separator: auto # comma, semicolon, tab, space, pipe
decimal: auto   # point, comma
header: null    # true or false, where the edge table's first row leaves doubt
