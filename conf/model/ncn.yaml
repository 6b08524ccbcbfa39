# For problem=links: a linear encoder, and a learned decoder that sees common neighbours. After Wang et al. (2024).
defaults:
  - override /train@_global_.train: ncn
filter: sgc
K: 2
self_loops: 1.0
propagate: last
layers: 1
dropout: 0.7
init: torch
latent: 64
decoder: neighbours
decoder_hidden: 64
decoder_dropout: 0.3
space:
  train.lr: {low: 2e-3, high: 3e-2, log: true}
  model.dropout: {low: 0.1, high: 0.9, step: 0.1}
  model.decoder_dropout: {low: 0.0, high: 0.6, step: 0.1}
  K: [1, 2, 4]
