# Your own graph, as two tables. See docs/own-data.md.
name: csv
nodes: null     # a row for each node; problem=links can do without
edges: null     # required: a row for each edge
feature_file: null  # more features: a table joined by id, or JSON from id to a list of numbers
missing: error  # edges to ids that the node table lacks: drop them, or add the nodes

# Columns. auto finds one by its usual names, and null goes without it.
id: auto
label: auto     # or several: [a,b], or a_* for all that start so
split: auto
source: auto
target: auto
weight: auto
features: null  # all other columns; [a,b] picks, [-a] drops, [+a] keeps one that is left out, [] uses none
categorical: [] # columns to read as categories, whatever they hold
unlabelled: []  # labels that mean "not known", besides a blank
scaling: auto   # rows, standard, none

encoding: utf-8
separator: auto # comma, semicolon, tab, space, pipe
decimal: auto   # point, comma
header: null    # true or false, where the edge table's first row leaves doubt
