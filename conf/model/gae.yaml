# The graph auto-encoder of Kipf and Welling (2016), for problem=links. As in github.com/tkipf/gae.
defaults:
  - override /train@_global_.train: gae
filter: gcn
self_loops: 1.0
hidden: 32
latent: 16
dropout: 0.0
decoder: dot
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.epochs: [50, 100, 200]
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.latent: [16, 32, 64]
