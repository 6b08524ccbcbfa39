# A seeded graph that resembles a citation network.
name: sbm
nodes: 3000
classes: 5
degree: 4       # mean neighbours of a node
homophily: 0.75 # the chance that an edge is made to stay within its class
features: 1000  # words in the vocabulary
words: 18       # words drawn for each node
seed: 0
scaling: rows   # standard, none, auto
