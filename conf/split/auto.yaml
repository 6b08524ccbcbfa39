# The graph's own split if it has one, and else split=fraction.
name: auto
train: null
val: null
seed: 0
count: null
