# As in simple_example_pytorch.ipynb of github.com/gasteigerjo/ppnp, without its dropout on edges.
defaults:
  - override /train@_global_.train: appnp
filter: appnp
K: 10
alpha: 0.1
self_loops: 1.0
propagate: last
hidden: 64
filter_dropout: ${by:${dataset.name},0.5,{pubmed:0.0}}  # chosen on validation accuracy: docs/reproduction.md
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.filter_dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.alpha: [0.05, 0.1, 0.2, 0.5, 0.9]
