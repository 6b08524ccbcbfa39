# As in args.py and citation.py of github.com/Tiiiger/SGC.
defaults:
  - override /train@_global_.train: sgc
filter: sgc
K: 2
self_loops: 1.0
propagate: last
layers: 1
dropout: 0.0
bias: true
filter_bias: after
space:
  train.lr: {low: 1e-2, high: 0.5, log: true}
  train.weight_decay: {low: 1e-7, high: 1e-3, log: true}
  K: [1, 2, 3, 5]
