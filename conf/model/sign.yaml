# An MLP on [X, P X, ..., P^K X], in batches. It is for graphs that are larger than memory. See docs/large-graphs.md.
defaults:
  - override /train@_global_.train: sign
network: sign
filter: gcn
K: 3
layers: 3
hidden: 256
dropout: 0.3
bias: true
space:
  train.lr: {low: 3e-4, high: 2e-2, log: true}
  train.weight_decay: {low: 1e-7, high: 1e-3, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.hidden: [64, 256, 512]
  K: [1, 2, 3, 4]
